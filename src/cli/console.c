#include "cli/console.h"

#include "base/report.h"
#include "cli/command.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { PATIENCE_NANOSECONDS = 500 * 1000 * 1000 };

static volatile sig_atomic_t interrupted;

static timer_t deadline;
static bool has_deadline;

/* Some steps, in other libraries and in a GPU's driver, cannot be asked to stop. Every file is written so that an exit
 * at any point loses nothing. */
static void give_up(int number) {
    (void)number;
    static const char text[] = "\nerror: cancelled\n";
    ssize_t written = write(STDERR_FILENO, text, sizeof text - 1);
    (void)written;
    _exit(EXIT_FAILED);
}

static void note_interruption(int number) {
    interrupted = number;
    if (has_deadline)
        timer_settime(deadline, 0, &(struct itimerspec){.it_value.tv_nsec = PATIENCE_NANOSECONDS}, NULL);
}

void console_clear(console *screen) {
    if (screen->bar_shown)
        fputs("\r\033[K", stderr);
    screen->bar_shown = false;
}

static void show_message(void *user, kiln_message_kind kind, const char *text) {
    console *screen = user;
    console_clear(screen);
    FILE *stream = kind == KILN_MESSAGE_RESULT && !screen->quiet_results ? stdout : stderr;
    fputs(kind == KILN_MESSAGE_WARNING ? "warning: " : "", stream);
    for (const char *c = text; *c; c++) /* names from a scene must not steer the terminal */
        fputc((unsigned char)*c < ' ' || *c == 0x7f ? '?' : *c, stream);
    fputc('\n', stream);
    fflush(stream);
}

static bool show_progress(void *user, const char *task, double fraction) {
    enum { BAR_WIDTH = 24 };
    console *screen = user;
    double now = clock_seconds();
    if (strncmp(task, screen->task, sizeof screen->task - 1) != 0) {
        snprintf(screen->task, sizeof screen->task, "%s", task);
        screen->task_start = screen->last_shown = now;
    }
    bool terminal = isatty(STDERR_FILENO);
    if (fraction > 0 && fraction < 1 && now - screen->last_shown >= (terminal ? 0.1 : 5.0)) {
        screen->last_shown = now;
        unsigned left = (unsigned)((now - screen->task_start) * (1 - fraction) / fraction) + 1;
        if (terminal)
            fprintf(stderr, "\r\033[K%.32s [%-*.*s] %2.0f%%, %u:%02u left", task, BAR_WIDTH,
                    (int)(fraction * BAR_WIDTH), "########################", 100 * fraction, left / 60, left % 60);
        else
            fprintf(stderr, "%s: %.0f%%, %u:%02u left\n", task, 100 * fraction, left / 60, left % 60);
        screen->bar_shown = terminal;
    }
    return !interrupted;
}

void console_catch_interruption(void) {
    struct sigaction once = {.sa_handler = note_interruption, .sa_flags = SA_RESETHAND | SA_RESTART};
    has_deadline = has_deadline || (sigaction(SIGALRM, &(struct sigaction){.sa_handler = give_up}, NULL) == 0 &&
                                    timer_create(CLOCK_MONOTONIC, NULL, &deadline) == 0);
    sigaction(SIGINT, &once, NULL);
}

kiln_callbacks console_callbacks(console *screen) {
    console_catch_interruption();
    return (kiln_callbacks){.user = screen, .message = show_message, .progress = show_progress};
}
