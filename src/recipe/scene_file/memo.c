#include "recipe/scene_file/memo.h"

#include <string.h>

typedef struct memo_slot {
    const void *value;
    uint64_t hash;
    size_t size;
    unsigned char key[];
} memo_slot;

static uint64_t hash_of(const unsigned char *key, size_t size) {
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, key + at, size - at < sizeof word ? size - at : sizeof word);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
        hash ^= hash >> 32;
    }
    return hash;
}

static memo_slot **find(const memo *m, uint64_t hash, const void *key, size_t size) {
    for (size_t at = hash;; at++) {
        memo_slot **slot = &m->slots[at & (m->capacity - 1)];
        if (!*slot || ((*slot)->hash == hash && (*slot)->size == size && memcmp((*slot)->key, key, size) == 0))
            return slot;
    }
}

static bool grow(memo *m, kiln_error *err) {
    memo larger = {m->memory, m->count, m->capacity ? 2 * m->capacity : 16};
    if (!(larger.slots = ARENA_NEW(m->memory, memo_slot *, larger.capacity, err)))
        return false;
    for (size_t i = 0; i < m->capacity; i++)
        if (m->slots[i])
            *find(&larger, m->slots[i]->hash, m->slots[i]->key, m->slots[i]->size) = m->slots[i];
    *m = larger;
    return true;
}

const void **memo_at(memo *m, const void *key, size_t size, kiln_error *err) {
    if (2 * m->count >= m->capacity && !grow(m, err))
        return NULL;
    uint64_t hash = hash_of(key, size);
    memo_slot **slot = find(m, hash, key, size);
    if (!*slot) {
        if (!(*slot = arena_alloc(m->memory, 1, sizeof **slot + size, err)))
            return NULL;
        **slot = (memo_slot){NULL, hash, size};
        memcpy((*slot)->key, key, size);
        m->count++;
    }
    return &(*slot)->value;
}
