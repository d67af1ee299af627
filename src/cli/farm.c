#include "cli/farm.h"

#include "bake/forecast.h"
#include "base/file.h"
#include "base/report.h"
#include "cli/slurm.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

enum { USUAL_SHARDS = 8 };

/* The same command, without what concerns only its submission. */
static const char **plain_command(const arguments *given, arena *memory, kiln_error *err) {
    const char **words = ARENA_NEW(memory, const char *, MOST_OPTIONS + 3, err), **next = words;
    if (!words || !(*next++ = path_resolve(memory, "/proc/self/exe", err)))
        return NULL;
    *next++ = given->command->name;
    for (int i = 0; i < MOST_OPTIONS; i++) {
        const command_option *o = &given->command->options[i];
        if (!given->values[i] || !strcmp(o->name, "farm") || !strcmp(o->name, "shards") || !strcmp(o->name, "json"))
            continue;
        if (!(*next++ = arena_format(memory, err, "--%s%s%s", o->name, o->value ? "=" : "", given->values[i])))
            return NULL;
    }
    return words;
}

static bool submit(const arguments *given, const char *out, arena *memory, farm_order *order, farm_jobs *jobs,
                   kiln_error *err) {
    const char *logs = path_join(memory, out, ".kiln-logs", err);
    return logs && (order->log_folder = path_resolve(memory, logs, err)) &&
           (order->command = plain_command(given, memory, err)) && slurm_submit(order, memory, jobs, err);
}

/* A bake with nothing to trace, which may still have artifacts to drop from the index. */
static bool update_index(kiln_bake_desc desc, kiln_error *err) {
    desc.on_result = NULL;
    desc.device = "cpu";
    return kiln_bake(&desc, NULL, err);
}

static json_t *json_job(unsigned long long id) { return id ? json_integer((json_int_t)id) : json_null(); }

static void print_json(const farm_order *order, const farm_jobs *jobs) {
    json_t *all = json_pack("{so so so? ss?}", "shards_job", json_job(jobs->shards), "assembly_job",
                            json_job(jobs->assembly), "logs", json_string(order->log_folder), "cluster", jobs->cluster);
    json_dumpf(all, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(all);
}

static void print_jobs(const kiln_callbacks *to, const farm_order *order, const farm_jobs *jobs) {
    if (jobs->shard_count < order->shard_count)
        report(to, KILN_MESSAGE_NOTE, "a job array here takes at most %u tasks, so the work is not cut into %u shards",
               jobs->shard_count, order->shard_count);
    if (jobs->shards)
        report(to, KILN_MESSAGE_RESULT, "Slurm job %llu: %u %s", jobs->shards, jobs->shard_count,
               jobs->shard_count == 1 ? "shard" : "shards");
    report(to, KILN_MESSAGE_RESULT, "Slurm job %llu: the artifacts", jobs->assembly);
    if (jobs->cluster)
        report(to, KILN_MESSAGE_RESULT, "cluster: %s", jobs->cluster);
    report(to, KILN_MESSAGE_RESULT, "logs: %s", order->log_folder);
}

int bake_on_farm(const arguments *given, const kiln_bake_desc *desc) {
    const char *farm = option_text(given, "farm");
    farm_order order = {.shard_count = desc->detail ? 0 : USUAL_SHARDS,
                        .threads = desc->threads,
                        .needs_gpu = desc->device && strcmp(desc->device, "gpu") == 0};
    if (strcmp(farm, "slurm") != 0)
        return usage_error(given, "--farm takes slurm, not \"%s\"", farm);
    if (desc->shard_count)
        return usage_error(given, "--farm numbers the shards itself; in place of --shard, give --shards N");
    if (desc->detail && option_text(given, "shards"))
        return usage_error(given, "a detail bake is not split into shards; leave out --shards");
    if (!option_integer(given, "shards", 1, MOST_SHARDS, &order.shard_count))
        return EXIT_USAGE;
    arena memory = {0};
    kiln_error err = {0};
    bake_forecast forecast;
    farm_jobs jobs = {0};
    bool ok =
        forecast_bake(desc, &memory, &forecast, &err) &&
        (forecast.has_work ? submit(given, forecast.out, &memory, &order, &jobs, &err) : update_index(*desc, &err));
    if (ok && forecast.has_work)
        print_jobs(&desc->callbacks, &order, &jobs);
    else if (ok)
        report(&desc->callbacks, KILN_MESSAGE_RESULT, "%s: unchanged, so no job was submitted", forecast.out);
    if (ok && option_text(given, "json"))
        print_json(&order, &jobs);
    arena_release(&memory);
    return ok ? EXIT_DONE : failure(&err);
}
