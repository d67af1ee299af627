#include "cli/commands.h"
#include "cli/console.h"

#include <kiln/cloud.h>
#include <stdio.h>

static int make_brickmap(const arguments *given) {
    kiln_brickmap_options options = kiln_brickmap_defaults();
    if (!option_numbers(given, "maxerror", 1, 1, &options.max_error, NULL) ||
        !option_numbers(given, "radiusscale", 1, 1, &options.radius_scale, NULL) ||
        !option_integer(given, "maxdepth", 0, 15, &options.max_depth))
        return EXIT_USAGE;
    if (options.max_error < 0 || options.radius_scale <= 0)
        return usage_error(given, "--maxerror must be 0 or more, and --radiusscale above 0");
    console_catch_interruption();
    kiln_error err = {0};
    if (!kiln_brickmap_make(given->operands[0], given->operands[1], &options, &err))
        return failure(&err);
    printf("%s: a brickmap from %s\n", given->operands[1], given->operands[0]);
    return EXIT_DONE;
}

const command brickmap_command = {
    .name = "brickmap",
    .summary = "Turn a point cloud into a brickmap, which is smaller and quicker to read.",
    .operands = {"<in.ptc>", "<out.bm>"},
    .options = {{"maxerror", "<share>", "drop bricks that vary less than this share of their mean (default: 0.002)"},
                {"radiusscale", "<factor>", "multiply each point's radius (default: 1)"},
                {"maxdepth", "<depth>", "the finest level, of 8 * 2^depth voxels a side (default: 10)"}},
    .run = make_brickmap};
