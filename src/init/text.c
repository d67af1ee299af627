#include "init/text.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXACT = 17, SHORT = 7, PLATE_WIDTH = 640 };

static void put_name(FILE *to, const char *key, const char *name) {
    fprintf(to, "%s = \"", key);
    for (; *name; name++)
        fprintf(to, *name == '"' ? "\\%c" : "%c", *name);
    fputs("\"\n", to);
}

static void put_triple(FILE *to, const char *key, const double values[3], int digits) {
    fprintf(to, "%s = [%.*g, %.*g, %.*g]\n", key, digits, values[0], digits, values[1], digits, values[2]);
}

static void put_settings(FILE *to, const first_recipe *plan) {
    put_name(to, "scene", plan->model_name);
    fputs("app = \"my-app\" # whose bake this is; it changes no light\n\n"
          "# The hours to bake; an app blends between them. +Z is south and +X is east.\n"
          "anchors = [8, 12, 16]\n"
          "samples = 16 # four times as many halve the noise\n",
          to);
    if (plan->light_scale > 0)
        fprintf(to,
                "\n# Multiplies the model's lamps, which are in candela and lux. The noon sun is about 2.\n"
                "light_scale = %g\n",
                plan->light_scale);
    if (plan->reflection.is_dark) {
        fputs("\n# The model seems to shut the daylight out and to have no light of its own. This would add a lamp:\n"
              "# [[emitter]]\n",
              to);
        put_triple(to, "# position", plan->reflection.position, EXACT);
        fprintf(to, "# radius = %g\n# color = [1, 0.9, 0.8]\n# intensity = 5\n", plan->grid.spacing / 8);
    }
}

static void put_bakers(FILE *to, const first_recipe *plan) {
    const fitted_grid *grid = &plan->grid;
    fprintf(to,
            "\n# Diffuse light, as %u x %u x %u probes. Each side must be a whole number of spacings.\n"
            "[[volumes]]\nname = \"main\"\n",
            grid->dims[0], grid->dims[1], grid->dims[2]);
    put_triple(to, "min", grid->min, EXACT);
    put_triple(to, "max", grid->max, EXACT);
    fprintf(to, "spacing = %.*g\n", EXACT, grid->spacing);
    fputs("\n# What shiny things reflect, as seen from a point in free space.\n[[reflection]]\nname = \"centre\"\n",
          to);
    put_triple(to, "position", plan->reflection.position, EXACT);
    put_triple(to, "min", grid->min, EXACT);
    put_triple(to, "max", grid->max, EXACT);
    fprintf(to, "fade = %g\nresolution = 128\n", grid->spacing / 2);
    fputs(
        "\n# Light on the model's own surfaces, with new UVs for it. This takes longer.\n# [lightmap]\n# size = 1024\n",
        to);
}

static void put_recipe(FILE *to, const first_recipe *plan) {
    put_settings(to, plan);
    put_bakers(to, plan);
    if (!plan->camera)
        return;
    const char *off = plan->light_scale > 0 ? "# " : "";
    long height = lroundf(PLATE_WIDTH / (plan->lens.aspect > 0 ? clampf(plan->lens.aspect, 0.25f, 4) : 16.0f / 9));
    fprintf(to,
            "\n# A path-traced picture from the model's camera.%s\n"
            "%s[plates]\n%sscene = \"" CAMERA_SCENE_FILE "\"\n%ssize = [%d, %ld]\n%smax_samples = 32\n",
            off[0] ? " It does not use the model's lamps, so give its scene\n# file [[light]] entries first." : "", off,
            off, off, PLATE_WIDTH, height, off);
}

static void put_camera_scene(FILE *to, const first_recipe *plan) {
    const transform *pose = &plan->camera->world;
    double at[3], target[3], up[3];
    vec3 back = v3_unit(transform_vector(pose, v3(0, 0, 1))), top = v3_unit(transform_vector(pose, v3(0, 1, 0)));
    /* A target that is far, against the size of the coordinates, keeps the direction when they are rounded. */
    double distance = fmax(1, 0.01 * (fabs(pose->m[0][3]) + fabs(pose->m[1][3]) + fabs(pose->m[2][3])));
    for (uint32_t axis = 0; axis < 3; axis++) {
        at[axis] = pose->m[axis][3];
        target[axis] = at[axis] - distance * v3_axis(back, axis);
        up[axis] = v3_axis(top, axis);
    }
    fputs("# What the [plates] of bake.toml shows: the model, in daylight, from its own camera.\nformat = 1\n\n"
          "sun = { model = \"daylight\", hour = 12 }\nsky = { kind = \"analytic\" }\n\n[camera]\n",
          to);
    put_triple(to, "at", at, SHORT);
    put_triple(to, "look_at", target, SHORT);
    put_triple(to, "up", up, SHORT);
    fprintf(to, "fov = %g\n\n[mesh.model]\n", clampf(plan->lens.fov_y_degrees, 0.01f, 178));
    put_name(to, "file", plan->model_name);
    fputs("\n[[object]]\nname = \"model\"\nmesh = \"model\"\ntwo_sided = true\n", to);
}

static const char *text_of(void (*put)(FILE *, const first_recipe *), const first_recipe *plan, arena *memory,
                           kiln_error *err) {
    char *draft = NULL;
    size_t size;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* TOML has no decimal comma */
    FILE *to = plain ? open_memstream(&draft, &size) : NULL;
    if (to) {
        locale_t callers = uselocale(plain);
        put(to, plan);
        uselocale(callers);
    }
    bool ok = (to && fclose(to) == 0) || fail(err, KILN_OUT_OF_MEMORY, "out of memory for the recipe's text");
    const char *text = ok ? arena_text(memory, draft, err) : NULL;
    free(draft);
    if (plain)
        freelocale(plain);
    return text;
}

const char *init_recipe_text(const first_recipe *plan, arena *memory, kiln_error *err) {
    return text_of(put_recipe, plan, memory, err);
}

const char *init_camera_text(const first_recipe *plan, arena *memory, kiln_error *err) {
    return text_of(put_camera_scene, plan, memory, err);
}
