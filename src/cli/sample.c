#include "bake/audit.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/light_option.h"
#include "recipe/named_levels.h"
#include "runtime/probe_sampler.h"

#include <kiln/read.h>
#include <stdio.h>
#include <string.h>

typedef struct sample_request {
    float position[3], normal[3], hour;
    uint32_t named_count;
    const kiln_named_level *named;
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

/* All list the same lights, but only some may end with an emitter layer. */
static const kiln_probes *volume_with_most_lights(const sample_request *request) {
    const kiln_probes *most = request->volumes[0];
    for (size_t i = 1; i < COUNT_OF(request->volumes) && request->volumes[i]; i++)
        most = request->volumes[i]->light_count > most->light_count ? request->volumes[i] : most;
    return most;
}

static bool names_emitter_layer(const sample_request *request, const kiln_probes *volume) {
    for (uint32_t i = 0; volume->emitter_scales && i < request->named_count; i++)
        if (strcmp(request->named[i].name, volume->lights[volume->light_count - 1].name) == 0)
            return true;
    return false;
}

/* On standard error, so that standard output stays three numbers. */
static void print_masks(const sample_request *request) {
    const kiln_probes *volume = request->volumes[0];
    fflush(stdout);
    for (uint32_t i = 0; i < volume->mixed_count; i++) {
        const kiln_mixed_light *light = &volume->mixed[i];
        bool has_node = *light->node && strcmp(light->node, light->name) != 0;
        fprintf(stderr, "shadow mask of %s%s%s: %.3g\n", light->name, has_node ? ", at " : "",
                has_node ? light->node : "",
                kiln_probes_shadow_mask(&request->lighting, i, request->position, request->normal, request->hour));
    }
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
    if (option_text(given, "emitters") && !request->volumes[0]->emitter_scales)
        return fail_in(err, given->operands[0], "--emitters needs a volume that was baked with emitter_layer");
    const kiln_probes *listing = volume_with_most_lights(request);
    kiln_levels levels;
    if (!levels_from_names(request->named, request->named_count, listing->lights, listing->light_count, &levels, err))
        return error_locate(err, (location){.file = given->operands[0]});
    bool by_level = names_emitter_layer(request, listing);
    if (by_level && option_text(given, "emitters"))
        return fail(err, KILN_BAD_INPUT,
                    "--emitters and --light emitters both set the emitter layer; give one of them");
    float rgb[3];
    if (!probes_sample(&request->lighting, &levels, by_level ? NULL : &request->lighting.emitter_scale,
                       request->position, request->normal, request->hour, rgb)) {
        const kiln_probe_grid *grid = &request->volumes[0]->grid;
        fprintf(stderr,
                "warning: no probe sees this point, so this is the fallback; the volume runs from %g,%g,%g to "
                "%g,%g,%g\n",
                grid->min[0], grid->min[1], grid->min[2], grid->max[0], grid->max[1], grid->max[2]);
    }
    printf("%.6g %.6g %.6g\n", rgb[0], rgb[1], rgb[2]);
    print_masks(request);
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
    arena memory = {0};
    kiln_error err = {0};
    bool is_parsed = option_lights(given, &memory, &request.named, &request.named_count);
    bool ok = is_parsed && print_sample(&request, given, &err);
    arena_release(&memory);
    for (size_t i = 0; i < COUNT_OF(request.volumes); i++)
        kiln_probes_free(request.volumes[i]);
    return ok ? EXIT_DONE : is_parsed ? failure(&err) : EXIT_USAGE;
}

const command sample_command = {
    .name = "sample",
    .summary = "Print the irradiance that a probe volume gives a surface, as \"r g b\".",
    .operands = {"<artifact>"},
    .options = {{"at", "x,y,z", "the point", true},
                {"normal", "x,y,z", "the way the surface faces", true},
                {"hour", "h", "blends the two anchors around it", true},
                LIGHT_OPTION,
                {"emitters", "k", "the emitter layer's live scale; 0, which is off, by default"},
                {"local", "<artifact>,...", "up to four finer volumes; earlier ones win"},
                {"fallback", "r,g,b", "the answer where no probe sees the point; black by default"}},
    .run = sample};
