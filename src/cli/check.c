#include "cli/commands.h"
#include "cli/console.h"

#include <inttypes.h>
#include <jansson.h>
#include <kiln/bake.h>
#include <stdio.h>

static void print_json(const kiln_scene_facts *f) {
    json_t *all = json_pack("{sI s{s[fff] s[fff]} sI sI sI sI}", "triangles", (json_int_t)f->triangles, "bounds", "min",
                            f->min[0], f->min[1], f->min[2], "max", f->max[0], f->max[1], f->max[2], "parts",
                            (json_int_t)f->parts, "materials", (json_int_t)f->materials, "textures",
                            (json_int_t)f->textures, "lights", (json_int_t)f->lights);
    json_dumpf(all, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
    putchar('\n');
    json_decref(all);
}

static int check(const arguments *given) {
    console screen = {.quiet_results = true};
    kiln_bake_desc desc = {.scene = option_text(given, "scene"),
                           .assets = option_text(given, "assets"),
                           .callbacks = console_callbacks(&screen)};
    kiln_error err = {0};
    kiln_scene_facts f;
    if (!kiln_check(&desc, &f, &err))
        return failure(&err);
    if (option_text(given, "json"))
        print_json(&f);
    else
        printf(
            "%s is ready to bake\ntriangles: %" PRIu64
            "\nparts: %u\nmaterials: %u\ntextures: %u\nlights: %u\nbounds: (%.4g, %.4g, %.4g) to (%.4g, %.4g, %.4g)\n",
            desc.scene, f.triangles, f.parts, f.materials, f.textures, f.lights, f.min[0], f.min[1], f.min[2], f.max[0],
            f.max[1], f.max[2]);
    return EXIT_DONE;
}

const command check_command = {.name = "check",
                               .summary = "Load a recipe and all that it names, and bake nothing.",
                               .options =
                                   {
                                       {"scene", "<dir>", "the folder that holds bake.toml", true},
                                       {"assets", "<dir>", "read the files that the recipe names from this folder"},
                                       {"json", NULL, "print the scene's facts as JSON"},
                                   },
                               .run = check};
