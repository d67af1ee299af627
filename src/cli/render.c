#include "cli/commands.h"
#include "cli/console.h"

#include <kiln/render.h>

static int render(const arguments *given) {
    console screen = {0};
    kiln_render_desc desc = {given->operands[0], option_text(given, "out"), .callbacks = console_callbacks(&screen)};
    if (!option_integer(given, "threads", 1, 1024, &desc.threads))
        return EXIT_USAGE;
    kiln_error err = {0};
    bool ok = kiln_render(&desc, &err);
    console_clear(&screen);
    return ok ? EXIT_DONE : failure(&err);
}

const command render_command = {
    .name = "render",
    .summary = "Render a RIB file, whose shaders may bake and read point clouds.",
    .operands = {"<file.rib>"},
    .options = {{"out", "<dir>", "the only folder that is written to (default: the working folder)"},
                {"threads", "<count>", "how many threads to use (default: all)"}},
    .run = render};
