#include "renderman/scene/session.h"

#include <stdarg.h>
#include <stdio.h>

enum { MOST_WARNINGS = 200, MOST_PRINTED_LINES = 1000 };

bool session_start(session *s, const sl_native *natives, kiln_error *err) {
    s->talking = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    s->language = (sl_language){&s->memory, &s->strings, natives};
    return (s->said = ARENA_NEW(&s->memory, const char *, MOST_WARNINGS, err)) && strings_start(&s->strings, err) &&
           sl_language_start(&s->language, err);
}

void session_release(session *s) {
    strings_release(&s->strings);
    arena_release(&s->files.memory);
    arena_release(&s->memory);
}

void session_warn(session *s, location where, const char *format, ...) {
    char text[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&s->talking);
    const char *kept = s->said_count < MOST_WARNINGS ? strings_keep(&s->strings, text, NULL) : NULL;
    for (uint32_t i = 0; kept && i < s->said_count; i++)
        kept = s->said[i] == kept ? NULL : kept;
    if (kept) {
        kiln_error located;
        char line[sizeof located];
        fail_at(&located, where, "%s", text);
        report(s->callbacks, KILN_MESSAGE_WARNING, "%s", kiln_error_text(&located, line, sizeof line));
        s->said[s->said_count++] = kept;
        if (s->said_count == MOST_WARNINGS)
            report(s->callbacks, KILN_MESSAGE_WARNING, "any further warnings are left out");
    }
    pthread_mutex_unlock(&s->talking);
}

void session_print(session *s, const char *text) {
    pthread_mutex_lock(&s->talking);
    if (s->printed_count <= MOST_PRINTED_LINES)
        report(s->callbacks, KILN_MESSAGE_NOTE, "%s",
               s->printed_count++ < MOST_PRINTED_LINES ? text : "any further lines from printf() are left out");
    pthread_mutex_unlock(&s->talking);
}

bool session_progress(session *s, const char *task, double fraction, kiln_error *err) {
    pthread_mutex_lock(&s->talking);
    bool ok = report_progress(s->callbacks, task, fraction, err);
    pthread_mutex_unlock(&s->talking);
    return ok;
}
