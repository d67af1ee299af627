/* What RIB and shader text have in common: blanks, line ends, numbers and quoted strings. */
#pragma once

#include "base/file.h"

/* The text is followed by a zero. */
typedef struct scanner {
    const char *at, *end, *line_start;
    const char *file;
    uint32_t line;
} scanner;

/* Refuses UTF-16. */
bool scanner_start(scanner *s, byte_span text, const char *file, kiln_error *err);
static inline location scanner_where(const scanner *s) {
    return (location){.file = s->file, .line = s->line, .column = (uint32_t)(s->at - s->line_start) + 1};
}

/* Each of these steps over what it names, if that comes next. Blanks include those that web pages and word
 * processors leave in pasted text. */
bool scan_blanks(scanner *s);
bool scan_line_end(scanner *s);
void scan_rest_of_line(scanner *s);
/* Digits with an optional fraction and exponent, and no sign. The locale plays no part. */
bool scan_number(scanner *s, double *value);
/* From its opening quote, with C's escapes. */
char *scan_string(scanner *s, arena *memory, kiln_error *err);
/* Of the string that opens next; NULL if its line has none. */
const char *closing_quote(const scanner *s);

/* The error for a character that starts nothing. */
bool fail_stray(kiln_error *err, location where, const char *at);

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool starts_name(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
static inline bool same_text(const char *a, const char *b) { return __builtin_strcmp(a, b) == 0; }
/* The place of `word` in a list with one blank between its words, or -1. */
int word_index(const char *list, const char *word);
