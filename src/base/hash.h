/* SHA-256, for checksums and for the keys that say whether a bake's inputs changed. */
#pragma once

#include <nettle/sha2.h>
#include <stddef.h>

/* 64 lower-case hex digits and a zero. */
typedef struct digest {
    char hex[65];
} digest;

typedef struct hasher {
    struct sha256_ctx state;
} hasher;

digest digest_of(const void *bytes, size_t size);

hasher hasher_start(void);
void hash_bytes(hasher *h, const void *bytes, size_t size);
/* With its length, so that neighbours cannot run together. NULL counts as empty. */
void hash_array(hasher *h, const void *elements, size_t count, size_t size);
void hash_text(hasher *h, const char *text);
/* For values without padding or pointers. */
#define HASH_VALUE(h, value) hash_bytes(h, &(value), sizeof(value))
digest hasher_finish(hasher *h);
