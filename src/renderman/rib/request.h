/* RIB text as requests, and reading their arguments. */
#pragma once

#include "renderman/scanner.h"

/* A list in brackets, or one bare value. */
typedef struct rib_argument {
    location where;
    bool is_list, is_text;
    uint32_t count;
    float *numbers;
    const char **texts;
} rib_argument;

typedef struct rib_request {
    arena *memory; /* holds the arguments, until the next request */
    kiln_error *err;
    char name[48]; /* empty at the end of the file */
    location where;
    uint32_t count, next; /* arguments, and the first that is not yet taken */
    rib_argument *arguments;
} rib_request;

/* Set `memory` and `err` first. */
bool request_read(scanner *s, rib_request *r);

/* These take the next arguments, or fail with what was expected there. `what` names them for the user. */
bool take_numbers(rib_request *r, const char *what, uint32_t count, float *numbers);
bool take_integer(rib_request *r, const char *what, uint32_t least, uint32_t most, uint32_t *integer);
bool take_text(rib_request *r, const char *what, const char **text);
/* The place of the text in a list of words. */
bool take_choice(rib_request *r, const char *what, const char *words, int *choice);
bool take_list(rib_request *r, const char *what, bool of_text, const rib_argument **list);
/* Whole numbers from `least` up to 2^24, copied to `memory`. */
bool take_integers(rib_request *r, const char *what, uint32_t least, arena *memory, uint32_t **integers,
                   uint32_t *count);
static inline bool request_has_more(const rib_request *r) { return r->next < r->count; }
static inline bool next_is_text(const rib_request *r) { return request_has_more(r) && r->arguments[r->next].is_text; }

/* An error at the argument that was taken last, or else at the request. Returns false. */
bool request_fail(const rib_request *r, const char *format, ...) PRINTF_LIKE(2, 3);
