#include "artifact/index.h"
#include "bake/output.h"
#include "base/file_output.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/farm.h"

#include <jansson.h>
#include <kiln/bake.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct bake_output {
    console screen; /* first, since the console's callbacks take the same pointer */
    json_t *artifacts;
} bake_output;

static void note_result(void *user, const kiln_bake_result *result) {
    json_array_append_new(((bake_output *)user)->artifacts,
                          json_pack("{ss ss ss ss sf}", "kind", result->kind, "name", result->name, "folder",
                                    result->folder, "status", result->unchanged ? "unchanged" : "baked", "seconds",
                                    result->seconds));
}

static bool option_shard(const arguments *given, kiln_bake_desc *desc) {
    const char *text = option_text(given, "shard");
    if (!text)
        return true;
    char *slash, *end = NULL;
    long long shard = strtoll(text, &slash, 10),
              count = slash != text && *slash == '/' ? strtoll(slash + 1, &end, 10) : 0;
    if (!end || *end || shard < 0 || shard >= count || count > MOST_SHARDS) {
        usage_error(given, "--shard takes K/N with K from 0 to N - 1, such as 0/4, not \"%s\"", text);
        return false;
    }
    desc->shard = (uint32_t)shard;
    desc->shard_count = (uint32_t)count;
    return true;
}

static bool option_device(const arguments *given, kiln_bake_desc *desc) {
    const char *text = desc->device = option_text(given, "device");
    if (!text || strcmp(text, "auto") == 0 || strcmp(text, "cpu") == 0 || strcmp(text, "gpu") == 0 ||
        (text[0] && !text[strspn(text, "0123456789")]))
        return true;
    usage_error(given, "--device takes auto, cpu, gpu or a number from `kiln devices`, not \"%s\"", text);
    return false;
}

/* The command keeps bakes where version control ignores them. */
static bool check_output(const kiln_bake_desc *desc, kiln_error *err) {
    arena scratch = {0};
    const char *tmp = output_tmp(desc, &scratch, err), *out = tmp ? output_folder(desc, &scratch, err) : NULL;
    bool ok = out && ((path_is_inside(out, tmp) && strcmp(out, tmp) != 0) ||
                      fail_in(err, desc->out ? desc->out : out, "the output folder must be inside %s/, such as %s/out",
                              tmp, tmp));
    const char *index = ok ? path_join(&scratch, out, INDEX_NAME, err) : NULL;
    ok = index && output_check_place(index, tmp, err);
    arena_release(&scratch);
    return ok;
}

static void print_json(json_t *artifacts, const kiln_bake_summary *summary) {
    json_t *all = json_pack("{sO ss? sf sf sf}", "artifacts", artifacts, "device",
                            summary->device[0] ? summary->device : NULL, "seconds", summary->seconds, "gpu_work_ms",
                            summary->gpu_work_ms, "gpu_longest_dispatch_ms", summary->gpu_longest_dispatch_ms);
    json_dumpf(all, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    putchar('\n');
    json_decref(all);
}

static int bake(const arguments *given) {
    float anchors[256];
    bake_output output = {.screen.quiet_results = option_text(given, "json")};
    kiln_bake_desc desc = {.scene = option_text(given, "scene"),
                           .assets = option_text(given, "assets"),
                           .out = option_text(given, "out"),
                           .name = option_text(given, "name"),
                           .anchors = anchors,
                           .force = option_text(given, "force"),
                           .detail = option_text(given, "detail"),
                           .callbacks = console_callbacks(&output.screen),
                           .on_result = note_result,
                           .only = option_text(given, "only")};
    if (!option_numbers(given, "anchors", 1, COUNT_OF(anchors), anchors, &desc.anchor_count) ||
        !option_integer(given, "samples", 1, UINT32_MAX, &desc.samples) ||
        !option_integer(given, "threads", 1, 1024, &desc.threads) || !option_shard(given, &desc) ||
        !option_device(given, &desc))
        return EXIT_USAGE;
    if (desc.only && desc.detail)
        return usage_error(given, "--detail and --only each choose what is baked; give one of them");
    kiln_error err = {0};
    if (!check_output(&desc, &err))
        return failure(&err);
    if (option_text(given, "farm"))
        return bake_on_farm(given, &desc);
    if (option_text(given, "shards"))
        return usage_error(given, "--shards goes with --farm; to do one share here, give --shard K/N");
    output.artifacts = json_array();
    kiln_bake_summary summary;
    bool ok = kiln_bake(&desc, &summary, &err);
    console_clear(&output.screen);
    if (ok && output.screen.quiet_results)
        print_json(output.artifacts, &summary);
    else if (ok && summary.gpu_work_ms > 0)
        fprintf(stderr, "%s: %.0f ms of work, longest dispatch %.1f ms\n", summary.device, summary.gpu_work_ms,
                summary.gpu_longest_dispatch_ms);
    json_decref(output.artifacts);
    return ok ? EXIT_DONE : failure(&err);
}

const command bake_command = {
    .name = "bake",
    .summary = "Bake all that a scene folder's bake.toml asks for.",
    .options =
        {
            {"scene", "<dir>", "the folder that holds bake.toml", true},
            {"assets", "<dir>", "read the files that the recipe names from this folder"},
            {"out", "<dir>", "inside tmp/ of the git root or working folder; by default tmp/bakes/<name>"},
            {"name", "<label>", "names the default output folder; by default the scene folder's name"},
            {"anchors", "<8,12,16>", "hours to bake, in place of the recipe's"},
            {"samples", "<N>", "the sample budget, in place of the recipe's"},
            {"force", NULL, "replace what has changed and remove what is left over; with neither, bake it all again"},
            {"only", "<artifact>", "bake one: a volume's name, or a folder such as lightmap or props/tree"},
            {"detail", NULL, "bake the [detail] atlas, and nothing else"},
            {"device", "<auto|cpu|gpu|N>", "auto takes a GPU if there is one; N is from `kiln devices`"},
            {"threads", "<N>", "CPU threads; by default all that the process may use"},
            {"shard", "<K/N>", "do share K of N, from 0; a plain bake then assembles the shares"},
            {"farm", "<slurm>", "queue the shards, and a job that assembles them"},
            {"shards", "<N>", "how many shards --farm queues; by default 8"},
            {"json", NULL, "print the results as JSON"},
        },
    .run = bake};
