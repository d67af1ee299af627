#include "base/arena.h"
#include "cli/commands.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LIST_COMMAND(name) &name##_command,
static const command *const commands[] = {COMMANDS(LIST_COMMAND)};

static void print_overview(FILE *stream) {
    fputs("usage: kiln <command> [options]\n\nKiln bakes light for real-time renderers.\n\n", stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n`kiln <command> --help` lists a command's options.\n", stream);
}

static int dispatch(int argc, char **argv) {
    const char *word = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(word, commands[i]->name) == 0)
            return command_run(commands[i], argc - 1, argv + 1);
    if (strcmp(word, "--version") == 0) {
        printf("kiln %s\n", kiln_version());
        return EXIT_DONE;
    }
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        print_overview(stdout);
        return EXIT_DONE;
    }
    if (argc > 1)
        fprintf(stderr, "kiln: unknown command \"%s\"\n\n", word);
    print_overview(stderr);
    return EXIT_USAGE;
}

/* NVIDIA's driver opens many channels to the GPU, and each takes time to open and to close. Kiln has one queue. */
static void ask_for_one_channel(void) {
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", false);
    setenv("CUDA_DEVICE_MAX_COPY_CONNECTIONS", "1", false);
}

int main(int argc, char **argv) {
    ask_for_one_channel();
    signal(SIGXFSZ, SIG_IGN); /* so that a write past `ulimit -f` fails as on a full disk */
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("error: cannot write to standard output");
        return EXIT_FAILED;
    }
    return status;
}
