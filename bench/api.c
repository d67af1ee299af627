/* Prints the seconds that one call of the public API takes:
 *     bench_api model <file>                  bench_api verify <folder>
 *     bench_api view <bake> <page>            bench_api export <bake> <target> <folder>
 *     bench_api render <rib>                  bench_api brickmap <cloud> <brickmap> */
#include "base/report.h"

#include <kiln/cloud.h>
#include <kiln/export.h>
#include <kiln/model.h>
#include <kiln/read.h>
#include <kiln/render.h>
#include <kiln/view.h>
#include <stdio.h>
#include <string.h>

static bool open_model(char **words, kiln_error *err) {
    kiln_model *opened = kiln_model_open(words[0], NULL, NULL, err);
    bool ok = opened != NULL;
    kiln_model_free(opened);
    return ok;
}

static bool verify(char **words, kiln_error *err) { return kiln_verify(words[0], NULL, NULL, err); }

static bool view(char **words, kiln_error *err) { return kiln_view(&(kiln_view_desc){words[0], words[1]}, err); }

static bool export(char **words, kiln_error *err) {
    for (kiln_export_target target = 0; target < KILN_EXPORT_TARGET_COUNT; target++)
        if (strcmp(kiln_export_target_name(target), words[1]) == 0)
            return kiln_export(&(kiln_export_desc){words[0], words[2], target}, err);
    return fail(err, KILN_BAD_INPUT, "there is no target %s", words[1]);
}

static bool render(char **words, kiln_error *err) { return kiln_render(&(kiln_render_desc){words[0]}, err); }

static bool brickmap(char **words, kiln_error *err) { return kiln_brickmap_make(words[0], words[1], NULL, err); }

static const struct {
    const char *name;
    int word_count;
    bool (*call)(char **words, kiln_error *err);
} CALLS[] = {{"model", 1, open_model}, {"verify", 1, verify}, {"view", 2, view},
             {"export", 3, export},    {"render", 1, render}, {"brickmap", 2, brickmap}};

int main(int argc, char **argv) {
    kiln_error err = {.message = "the usage is at the top of bench/api.c"};
    for (size_t i = 0; i < sizeof CALLS / sizeof CALLS[0]; i++) {
        if (argc != 2 + CALLS[i].word_count || strcmp(argv[1], CALLS[i].name) != 0)
            continue;
        double started = clock_seconds();
        if (CALLS[i].call(argv + 2, &err))
            return printf("%.6f\n", clock_seconds() - started) < 0;
    }
    char text[sizeof err];
    fprintf(stderr, "%s\n", kiln_error_text(&err, text, sizeof text));
    return 1;
}
