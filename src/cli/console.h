/* Messages and progress on the terminal: a bar with the time left, or plain lines when standard error is a file. */
#pragma once

#include <kiln/common.h>

typedef struct console {
    bool quiet_results; /* standard output is kept for JSON */
    bool bar_shown;
    char task[128];
    double task_start, last_shown;
} console;

/* From now on Ctrl-C ends the command as cancelled, unless it ends by itself within half a second. */
void console_catch_interruption(void);
/* Borrows a zeroed `screen`. From now on Ctrl-C cancels through the progress callback; a second one kills. */
kiln_callbacks console_callbacks(console *screen);
/* Takes the bar off the line, before anything else is printed. */
void console_clear(console *screen);
