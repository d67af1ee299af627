#include "cli/commands.h"
#include "cli/console.h"

#include "base/file.h"

#include <kiln/view.h>
#include <stdio.h>

static int view(const arguments *given) {
    console screen = {0};
    arena memory = {0};
    kiln_error err = {0};
    kiln_view_desc desc = {given->operands[0], option_text(given, "to"), console_callbacks(&screen)};
    desc.to = desc.to ? desc.to : path_join(&memory, desc.bake, "view.html", &err);
    const char *written = desc.to && kiln_view(&desc, &err) ? path_resolve(&memory, desc.to, &err) : NULL;
    console_clear(&screen);
    int status = written ? EXIT_DONE : failure(&err);
    if (written)
        puts(written);
    arena_release(&memory);
    return status;
}

const command view_command = {
    .name = "view",
    .summary = "Write one HTML file that shows a bake in a browser, and print its path.",
    .operands = {"<bake folder>"},
    .options = {{"to", "<file.html>", "write it here instead of to view.html in the bake folder"}},
    .run = view};
