#include "cli/slurm.h"

#include "base/file.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* The user's paths reach these scripts as arguments, so no shell ever parses them. */
static const char SHARD_SCRIPT[] = "#!/bin/sh\ncount=$1\nshift\nexec \"$@\" --shard \"$SLURM_ARRAY_TASK_ID/$count\"\n";
static const char ASSEMBLY_SCRIPT[] = "#!/bin/sh\nexec \"$@\"\n";

typedef struct command_line {
    arena memory;
    const char **words;
    uint32_t count;
    bool failed;
    kiln_error *err;
} command_line;

static void add(command_line *line, const char *word) {
    const char **slot = word ? ARENA_APPEND(&line->memory, line->words, line->count, line->err) : NULL;
    if (slot)
        *slot = word;
    line->failed |= !slot;
}
#define ADD_FORMAT(line, ...) add(line, arena_format(&(line)->memory, (line)->err, __VA_ARGS__))

static bool spawn_and_wait(const command_line *line, int input, int output, kiln_error *err) {
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&streams, output, STDOUT_FILENO);
    pid_t child;
    int status, code = posix_spawnp(&child, line->words[0], &streams, NULL, (char *const *)line->words, environ);
    posix_spawn_file_actions_destroy(&streams);
    if (code)
        return fail(err, KILN_IO_ERROR, "cannot run sbatch: %s; --farm slurm needs Slurm's commands on the PATH",
                    strerror(code));
    return (waitpid(child, &status, 0) == child && status == 0) || fail(err, KILN_IO_ERROR, "sbatch refused the job");
}

/* With --parsable, sbatch prints "<id>" or "<id>;<cluster>". */
static bool read_job_id(int output, unsigned long long *id, kiln_error *err) {
    char text[64] = "";
    *id = pread(output, text, sizeof text - 1, 0) > 0 ? strtoull(text, NULL, 10) : 0;
    return *id || fail(err, KILN_IO_ERROR, "sbatch printed no job id");
}

static bool run_sbatch(const command_line *line, const char *script, unsigned long long *id, kiln_error *err) {
    int input = memfd_create("script", MFD_CLOEXEC), output = memfd_create("job", MFD_CLOEXEC);
    bool ok = (input >= 0 && output >= 0 && pwrite(input, script, strlen(script), 0) == (ssize_t)strlen(script)) ||
              fail_errno(err, NULL, "prepare the job's script");
    ok = ok && spawn_and_wait(line, input, output, err) && read_job_id(output, id, err);
    close(input);
    close(output);
    return ok;
}

/* Slurm reads the whole path as a pattern, in which %% stands for %. */
static void add_log(command_line *line, const char *folder, const char *name_pattern) {
    char *escaped = ARENA_NEW(&line->memory, char, 2 * strlen(folder) + 1, line->err);
    for (char *to = escaped; to && *folder; *to++ = *folder++)
        if (*folder == '%')
            *to++ = '%';
    add(line, escaped ? arena_format(&line->memory, line->err, "--output=%s/%s", escaped, name_pattern) : NULL);
}

static command_line begin_line(const farm_order *order, kiln_error *err) {
    command_line line = {.err = err};
    add(&line, "sbatch");
    add(&line, "--parsable");
    add(&line, "--nodes=1");
    if (order->threads)
        ADD_FORMAT(&line, "--cpus-per-task=%u", order->threads);
    else
        add(&line, "--exclusive");
    if (order->needs_gpu && !getenv("SBATCH_GRES"))
        add(&line, "--gres=gpu:1");
    return line;
}

static bool end_and_submit(command_line *line, const farm_order *order, const char *script, unsigned long long *id) {
    for (const char *const *word = order->command; *word; word++)
        add(line, *word);
    bool ok = !line->failed && ARENA_APPEND(&line->memory, line->words, line->count, line->err) /* the NULL */ &&
              run_sbatch(line, script, id, line->err);
    arena_release(&line->memory);
    return ok;
}

static bool submit_shards(const farm_order *order, farm_jobs *jobs, kiln_error *err) {
    command_line line = begin_line(order, err);
    add(&line, "--job-name=kiln-shard");
    add_log(&line, order->log_folder, "%A-shard-%a.log");
    ADD_FORMAT(&line, "--array=0-%u", order->shard_count - 1);
    add(&line, "/dev/stdin");
    ADD_FORMAT(&line, "%u", order->shard_count);
    return end_and_submit(&line, order, SHARD_SCRIPT, &jobs->shards);
}

/* It follows failed shards too, since a plain bake does whatever is missing. */
static bool submit_assembly(const farm_order *order, farm_jobs *jobs, kiln_error *err) {
    command_line line = begin_line(order, err);
    add(&line, "--job-name=kiln-assemble");
    add_log(&line, order->log_folder, "%j-assemble.log");
    if (jobs->shards)
        ADD_FORMAT(&line, "--dependency=afterany:%llu", jobs->shards);
    add(&line, "/dev/stdin");
    return end_and_submit(&line, order, ASSEMBLY_SCRIPT, &jobs->assembly);
}

bool slurm_submit(const farm_order *order, farm_jobs *jobs, kiln_error *err) {
    *jobs = (farm_jobs){0};
    if (strchr(order->log_folder, '\\')) /* it would turn off the patterns that name each job's log */
        return fail_in(err, order->log_folder, "Slurm cannot keep logs under a path with a backslash; rename it");
    if (!folder_create(order->log_folder, err) || (order->shard_count && !submit_shards(order, jobs, err)))
        return false;
    if (submit_assembly(order, jobs, err))
        return true;
    return jobs->shards &&
           fail(err, err->status, "%s; the shards are queued as job %llu, so bake without --farm once they have ended",
                err->message, jobs->shards);
}
