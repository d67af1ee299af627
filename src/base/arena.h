/* Memory with one lifetime. A zeroed arena is ready for use. One thread at a time. */
#pragma once

#include "base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct arena {
    struct arena_block *blocks;
    unsigned char *next, *end; /* the free part of the block that small requests share */
} arena;

/* Zeroed and aligned to 16 bytes; never NULL for a count of 0. The size is checked for overflow. */
void *arena_alloc(arena *memory, size_t count, size_t size, kiln_error *err);
#define ARENA_NEW(memory, type, count, err) ((type *)arena_alloc(memory, count, sizeof(type), err))
/* The same, from the start of a cache line. */
enum { LINE_BYTES = 64 };
void *arena_lines(arena *memory, size_t count, size_t size, kiln_error *err);

void *arena_copy(arena *memory, const void *bytes, size_t size, kiln_error *err);
char *arena_text(arena *memory, const char *text, kiln_error *err);
char *arena_format(arena *memory, kiln_error *err, const char *format, ...) PRINTF_LIKE(3, 4);

/* Adds a zeroed element to an array that only this function has grown, from NULL and 0; the array may move. */
void *arena_append(arena *memory, void *array_address, uint32_t *count, size_t size, kiln_error *err);
#define ARENA_APPEND(memory, array, count, err) arena_append(memory, &(array), &(count), sizeof *(array), err)

/* Hands all of `from` to `to`, and leaves `from` empty. */
void arena_adopt(arena *to, arena *from);
/* Frees everything; the arena may live in its own memory, so it is not written to afterwards. */
void arena_release(arena *memory);
