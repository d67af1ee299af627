#include "init/text.h"

#include "scene/node_selection.h"

#include <jansson.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

enum { DIGITS = 15, PLATE_WIDTH = 640, MOST_NAMES_SHOWN = 6 };

bool init_can_write(const char *name) {
    json_t *as_utf8 = json_string(name);
    bool ok = as_utf8 != NULL;
    json_decref(as_utf8);
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        ok = ok && *c >= ' ' && *c != 0x7f && *c != '\\';
    return ok;
}

static void put_quoted(FILE *to, const char *name) {
    fputc('"', to);
    for (; *name; name++)
        fprintf(to, *name == '"' ? "\\%c" : "%c", *name);
    fputc('"', to);
}

static void put_name(FILE *to, const char *key, const char *name) {
    fprintf(to, "%s = ", key);
    put_quoted(to, name);
    fputc('\n', to);
}

static bool has_own_name(const model *file, uint32_t node) {
    const char *name = node_name(file, node);
    bool ok = name[0] && init_can_write(name) && !strchr(name, '#');
    for (uint32_t other = 0; ok && other < file->node_count; other++)
        ok = other == node || name_compare(node_name(file, other), name) != 0;
    return ok;
}

/* A pattern for that node alone. */
static void put_node(FILE *to, const model *file, uint32_t node, bool tries_name) {
    if (tries_name && has_own_name(file, node))
        put_quoted(to, node_name(file, node));
    else
        fprintf(to, "\"#%u\"", file->nodes[node].source_index);
}

static bool has_lamp(const model *file, uint32_t node, bool directional) {
    const k_lamp *lamp = file->nodes[node].lamp == K_NONE ? NULL : &file->lamps[file->nodes[node].lamp];
    return lamp && v3_largest(lamp->intensity) > 0 && (lamp->kind == K_LAMP_DIRECTIONAL) == directional;
}

static bool has_lamps(const world *w, bool directional) {
    bool found = false;
    for (uint32_t i = 0; i < w->lamp_count; i++)
        found |= (w->lamps[i].kind == K_LAMP_DIRECTIONAL) == directional;
    return found;
}

static void put_lamp_nodes(FILE *to, const model *file, bool directional, uint32_t most) {
    fputs("nodes = [", to);
    for (uint32_t node = 0, count = 0; node < file->node_count && count < most; node++)
        if (has_lamp(file, node, directional)) {
            fputs(count ? ", " : "", to);
            put_node(to, file, node, count++ < MOST_NAMES_SHOWN);
        }
    fputs("]\n", to);
}

static void put_triple(FILE *to, const char *key, const double values[3]) {
    fprintf(to, "%s = [%.*g, %.*g, %.*g]\n", key, DIGITS, values[0], DIGITS, values[1], DIGITS, values[2]);
}

static void put_settings(FILE *to, const first_recipe *plan) {
    put_name(to, "scene", plan->model_name);
    fputs(
        "app = \"my-app\" # whose bake this is; it changes no light\n\n"
        "# The hours to bake, three by day and one by night; an app blends between them. +Z is south and +X is east.\n"
        "anchors = [8, 12, 16, 22]\n"
        "samples = 16 # four times as many halve the noise\n",
        to);
    if (plan->units.light_scale > 0)
        fprintf(to,
                "\n# Multiplies the model's lamps, to stand beside a noon sun of about 2.\n# %s.\nlight_scale = %.3g\n",
                plan->units.reason, plan->units.light_scale);
    fputs("\n[sky]\nintensity = 1 # at every hour\n"
          "shade = { \"22\" = [0.05, 0.05, 0.05] } # at one hour: a night in which lamps matter\n",
          to);
}

static void put_lights(FILE *to, const first_recipe *plan) {
    const model *file = plan->scene->models[0];
    double scale = plan->reflections.metre / 2;
    if (has_lamps(plan->scene, true)) {
        fputs(
            "\n# The model's own sun, which shines beside Kiln's and is off at night. It has a scale for each anchor.\n"
            "[[light]]\nname = \"model-sun\"\n",
            to);
        put_lamp_nodes(to, file, true, UINT32_MAX);
        double day = plan->units.sun_scale;
        fprintf(to, "mode = \"indirect\"\nscales = [%.3g, %.3g, %.3g, 0]\n", day, day, day);
    }
    if (has_lamps(plan->scene, false)) {
        fputs("\n# Sets lamps or glowing meshes apart from the rest. * and ? match in names.\n"
              "# [[light]]\n# name = \"lamps\"\n# ",
              to);
        put_lamp_nodes(to, file, false, MOST_NAMES_SHOWN);
    } else {
        fputs("\n# The model has no lamp for the night. This would add one:\n"
              "# [[light]]\n# name = \"lamp\"\n# shape = \"point\" # or spot, rect or disc\n",
              to);
        put_triple(to, "# position", plan->reflections.cubes->position);
        fprintf(to, "# intensity = %.3g\n", 8 * scale * scale);
    }
    fputs("# mode = \"baked\" # or indirect, mixed or live, to leave more of it to the engine\n"
          "# scales = [0, 0, 0, 1] # one for each anchor\n"
          "# switchable = true # a game can dim and recolour it\n",
          to);
    if (plan->reflections.is_dark) {
        fputs("\n# The model seems to shut the daylight out and to have no light of its own. This would add a lamp:\n"
              "# [[emitter]]\n",
              to);
        put_triple(to, "# position", plan->reflections.cubes->position);
        fprintf(to, "# radius = %g\n# color = [1, 0.9, 0.8]\n# intensity = 5\n", scale / 8);
    }
}

/* The last is more often a piece of furniture than the first is. */
static void put_object(FILE *to, const world *w) {
    const world_part *shown = NULL;
    for (const world_part *part = w->parts; part < w->parts + w->part_count; part++)
        if (part->source && (!shown || (part->role == ROLE_STATIC && !part->lod && !part->is_sky)))
            shown = part;
    if (!shown)
        return;
    fputs("\n# Says how objects take part in the bake.\n# [[object]]\n# nodes = [", to);
    put_node(to, shown->source, shown->node, true);
    fputs("]\n# role = \"probe_lit\" # or static, dynamic, blocker or ignored\n"
          "# shadows = true\n# density = 1 # times its texels per metre in a lightmap\n",
          to);
}

static void put_volume(FILE *to, const first_recipe *plan) {
    fputs("\n# Diffuse light for the whole model. The probes place themselves, closest where the light changes most.\n",
          to);
    fputs(plan->is_too_far
              ? "# It is off because the model is too far from the origin for its size.\n# [[volumes]]\n# name "
                "= \"main\"\n"
              : "[[volumes]]\nname = \"main\"\n# budget = 8_000_000 # the most bytes that they may take\n",
          to);
    if (!plan->is_too_far && plan->reflections.room_count && plan->reflections.metre != 1)
        fprintf(to, "metre = %.0f # in the model's units, to judge by its rooms\n", plan->reflections.metre);
}

static void put_reflections(FILE *to, const fitted_reflections *fitted) {
    fputs(fitted->room_count ? "\n# What shiny things reflect, room by room. A box ends inside its room's walls.\n"
                               "# A renderer holds them all in one array, so keep their resolutions equal."
                             : "\n# What shiny things reflect, as seen from a point in free space.",
          to);
    for (uint32_t i = 0; i < fitted->count; i++) {
        const fitted_cube *cube = &fitted->cubes[i];
        fputs("\n[[reflection]]\n", to);
        if (i < fitted->room_count)
            fprintf(to, "name = \"room-%u\"\n", i + 1);
        else
            put_name(to, "name", fitted->room_count ? "outdoors" : "centre");
        put_triple(to, "position", cube->position);
        put_triple(to, "min", cube->min);
        put_triple(to, "max", cube->max);
        fprintf(to, "fade = %.*g\n", DIGITS, cube->fade);
        if (cube->priority > 0)
            fprintf(to, "priority = %.0f\n", cube->priority);
        fprintf(to, "resolution = %u\n", fitted->resolution);
    }
}

static void put_lightmap(FILE *to, fitted_lightmap fitted) {
    fputs("\n# Light on the model's own surfaces, with new UVs for it.\n", to);
    if (fitted.why_off)
        fprintf(to, "# It is off because %s.\n# [lightmap]\n", fitted.why_off);
    else if (fitted.size)
        fprintf(to, "[lightmap]\nsize = %u # twice that is sharper, and takes four times as long\n", fitted.size);
    else
        fputs("[lightmap]\n# size = 2048 # sharper than the usual 1024, in four times as long\n", to);
    if (!fitted.why_off)
        fputs("samples = 64 # 16 make a quick preview, in which rooms lit by daylight are cloudy\n", to);
}

static void put_plates(FILE *to, const world *w) {
    placed_camera camera, namesake;
    if (!world_first_camera(w, &camera))
        return;
    fputs("\n# A path-traced picture from the model's camera, at each anchor.\n[plates]\n", to);
    if (camera.name[0] && init_can_write(camera.name) &&
        world_named_camera(w, camera.name, (location){0}, &namesake, &(kiln_error){0}))
        put_name(to, "camera", camera.name);
    float aspect = camera.lens.aspect > 0 ? clampf(camera.lens.aspect, 0.25f, 4) : 16.0f / 9;
    fprintf(to, "size = [%d, %ld]\nmax_samples = 16 # a quick look; hundreds for a clean one\n", PLATE_WIDTH,
            lroundf(PLATE_WIDTH / aspect));
}

static void put_recipe(FILE *to, const first_recipe *plan) {
    put_settings(to, plan);
    put_lights(to, plan);
    put_object(to, plan->scene);
    put_volume(to, plan);
    put_reflections(to, &plan->reflections);
    put_lightmap(to, plan->lightmap);
    put_plates(to, plan->scene);
}

const char *init_recipe_text(const first_recipe *plan, arena *memory, kiln_error *err) {
    char *draft = NULL;
    size_t size;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* TOML has no decimal comma */
    FILE *to = plain ? open_memstream(&draft, &size) : NULL;
    if (to) {
        locale_t callers = uselocale(plain);
        put_recipe(to, plan);
        uselocale(callers);
    }
    bool ok = (to && fclose(to) == 0) || fail(err, KILN_OUT_OF_MEMORY, "out of memory for the recipe's text");
    const char *text = ok ? arena_text(memory, draft, err) : NULL;
    free(draft);
    if (plain)
        freelocale(plain);
    return text;
}
