#include "cli/commands.h"
#include "cli/console.h"

#include "base/report.h"

#include <kiln/read.h>
#include <signal.h>

typedef struct tally {
    kiln_callbacks out;
    uint32_t damaged;
} tally;

static void print_artifact(void *user, const kiln_verified *artifact) {
    tally *seen = user;
    if (artifact->error) {
        seen->damaged++;
        failure(artifact->error);
    } else {
        report(&seen->out, KILN_MESSAGE_RESULT, "%s: %s, %llu bytes, ok", artifact->folder, artifact->kind,
               (unsigned long long)artifact->bytes);
    }
}

static int verify(const arguments *given) {
    console screen = {0};
    tally seen = {.out = console_callbacks(&screen)};
    signal(SIGINT, SIG_DFL); /* there is nothing to finish first */
    kiln_error err = {0};
    if (kiln_verify(given->operands[0], print_artifact, &seen, &err))
        return EXIT_DONE;
    return seen.damaged ? EXIT_FAILED : failure(&err);
}

const command verify_command = {.name = "verify",
                                .summary = "Check every artifact in and under a folder.",
                                .operands = {"<folder>"},
                                .run = verify};
