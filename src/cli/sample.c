#include "bake/audit.h"
#include "base/file.h"
#include "cli/commands.h"

#include <kiln/read.h>
#include <stdio.h>
#include <string.h>

typedef struct sample_request {
    float position[3], normal[3], hour;
    kiln_probe_lighting lighting;
    kiln_probes *volumes[1 + KILN_MOST_LOCAL_VOLUMES];
} sample_request;

/* `folders` has commas between them, and may be NULL. */
static bool open_locals(sample_request *request, const char *folders, kiln_error *err) {
    arena scratch = {0};
    char *rest = folders ? arena_text(&scratch, folders, err) : NULL;
    bool ok = rest || !folders;
    for (int i = 0; ok && rest; i++) {
        if (i == KILN_MOST_LOCAL_VOLUMES) {
            ok = fail(err, KILN_BAD_INPUT, "--local takes at most %d volumes", KILN_MOST_LOCAL_VOLUMES);
            break;
        }
        const char *folder = strsep(&rest, ",");
        request->volumes[1 + i] = kiln_probes_open(&(kiln_source){.folder = folder}, err);
        request->lighting.locals[i] = request->volumes[1 + i];
        ok = request->volumes[1 + i] &&
             (kiln_probe_lighting_check(&request->lighting, err) || error_locate(err, (location){.file = folder}));
    }
    arena_release(&scratch);
    return ok;
}

static bool print_sample(sample_request *request, const arguments *given, kiln_error *err) {
    arena scratch = {0};
    request->volumes[0] =
        kiln_probes_open(&(kiln_source){.folder = audit_find_volume(&scratch, given->operands[0])}, err);
    arena_release(&scratch);
    request->lighting.volume = request->volumes[0];
    if (!request->volumes[0] || !kiln_probe_lighting_check(&request->lighting, err) ||
        !open_locals(request, option_text(given, "local"), err))
        return false;
    if (option_text(given, "emitters") && !request->volumes[0]->emitter_lobes)
        return fail_in(err, given->operands[0], "--emitters needs a volume that was baked with emitter_layer");
    float rgb[3];
    if (!kiln_probes_sample(&request->lighting, request->position, request->normal, request->hour, rgb)) {
        const kiln_probe_grid *grid = &request->volumes[0]->grid;
        fprintf(stderr,
                "warning: no probe sees this point, so this is the fallback; the volume runs from %g,%g,%g to "
                "%g,%g,%g\n",
                grid->min[0], grid->min[1], grid->min[2], grid->max[0], grid->max[1], grid->max[2]);
    }
    printf("%.6g %.6g %.6g\n", rgb[0], rgb[1], rgb[2]);
    return true;
}

static int sample(const arguments *given) {
    sample_request request = {0};
    if (!option_numbers(given, "at", 3, 3, request.position, NULL) ||
        !option_numbers(given, "normal", 3, 3, request.normal, NULL) ||
        !option_numbers(given, "hour", 1, 1, &request.hour, NULL) ||
        !option_numbers(given, "emitters", 1, 1, &request.lighting.emitter_scale, NULL) ||
        !option_numbers(given, "fallback", 3, 3, request.lighting.fallback, NULL))
        return EXIT_USAGE;
    if (request.normal[0] == 0 && request.normal[1] == 0 && request.normal[2] == 0)
        return usage_error(given, "--normal needs a direction, such as 0,1,0");
    kiln_error err = {0};
    bool ok = print_sample(&request, given, &err);
    for (size_t i = 0; i < COUNT_OF(request.volumes); i++)
        kiln_probes_free(request.volumes[i]);
    return ok ? EXIT_DONE : failure(&err);
}

const command sample_command = {
    .name = "sample",
    .summary = "Print the irradiance that a probe volume gives a surface, as \"r g b\".",
    .operands = {"<artifact>"},
    .options = {{"at", "x,y,z", "the point", true},
                {"normal", "x,y,z", "the way the surface faces", true},
                {"hour", "h", "blends the two anchors around it", true},
                {"emitters", "k", "the emitter layer's live scale; 0, which is off, by default"},
                {"local", "<artifact>,...", "up to four finer volumes; earlier ones win"},
                {"fallback", "r,g,b", "the answer where no probe sees the point; black by default"}},
    .run = sample};
