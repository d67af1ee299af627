#include "base/hash.h"

#include <nettle/base16.h>
#include <string.h>

digest digest_of(const void *bytes, size_t size) {
    hasher h = hasher_start();
    hash_bytes(&h, bytes, size);
    return hasher_finish(&h);
}

hasher hasher_start(void) {
    hasher h;
    sha256_init(&h.state);
    return h;
}

void hash_bytes(hasher *h, const void *bytes, size_t size) {
    if (size)
        sha256_update(&h->state, size, bytes);
}

void hash_array(hasher *h, const void *elements, size_t count, size_t size) {
    uint64_t bytes = elements ? (uint64_t)count * size : 0;
    HASH_VALUE(h, bytes);
    hash_bytes(h, elements, bytes);
}

void hash_text(hasher *h, const char *text) { hash_array(h, text, text ? strlen(text) : 0, 1); }

digest hasher_finish(hasher *h) {
    uint8_t raw[SHA256_DIGEST_SIZE];
    digest result = {0};
    sha256_digest(&h->state, sizeof raw, raw);
    base16_encode_update(result.hex, sizeof raw, raw);
    return result;
}
