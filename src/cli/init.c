#include "cli/commands.h"
#include "cli/console.h"

#include "base/file.h"

#include <kiln/init.h>
#include <stdio.h>
#include <string.h>

/* As one word of a shell command. */
static void print_word(const char *word) {
    static const char PLAIN[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./";
    const char *quote = word[strspn(word, PLAIN)] ? "'" : "";
    fputs(quote, stdout);
    for (; *word; word++)
        printf(*word == '\'' ? "'\\%c'" : "%c", *word);
    fputs(quote, stdout);
}

static int init(const arguments *given) {
    console screen = {0};
    kiln_init_desc desc = {given->operands[0], option_text(given, "scene"), console_callbacks(&screen)};
    kiln_error err = {0};
    bool ok = kiln_init(&desc, &err);
    console_clear(&screen);
    if (!ok)
        return failure(&err);
    arena memory = {0};
    const char *folder = desc.scene ? desc.scene : path_parent(&memory, desc.model, &err);
    if (folder) {
        fputs("next: kiln bake --scene ", stdout);
        print_word(folder);
        putchar('\n');
    }
    arena_release(&memory);
    return EXIT_DONE;
}

const command init_command = {
    .name = "init",
    .summary = "Write a first bake.toml for a model. It never overwrites.",
    .operands = {"<model.glb>"},
    .options = {{"scene", "<dir>", "write it here instead of beside the model; a model outside is copied in"}},
    .run = init};
