#include "renderman/sl/strings.h"

#include <string.h>

static uint32_t *slot_of(const string_table *table, const char *text, size_t length) {
    uint32_t hash = 2166136261u;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * 16777619u;
    for (hash ^= hash >> 15;; hash++) {
        uint32_t *slot = &table->slots[hash & table->slot_mask];
        if (!*slot || (strncmp(table->texts[*slot], text, length) == 0 && !table->texts[*slot][length]))
            return slot;
    }
}

static bool rehash(string_table *table, uint32_t slot_count, kiln_error *err) {
    uint32_t *slots = ARENA_NEW(&table->memory, uint32_t, slot_count, err);
    if (!slots)
        return false;
    table->slots = slots;
    table->slot_mask = slot_count - 1;
    for (uint32_t i = 1; i < table->count; i++)
        *slot_of(table, table->texts[i], strlen(table->texts[i])) = i;
    return true;
}

bool strings_start(string_table *table, kiln_error *err) {
    *table = (string_table){.lock = PTHREAD_MUTEX_INITIALIZER, .count = 1};
    if (!(table->texts = ARENA_NEW(&table->memory, const char *, STRINGS_MOST, err)))
        return false;
    table->texts[0] = "";
    return rehash(table, 2048, err);
}

void strings_release(string_table *table) { arena_release(&table->memory); }

static bool find_or_add(string_table *table, const char *text, size_t length, uint32_t *number, kiln_error *err) {
    uint32_t *slot = slot_of(table, text, length);
    if ((*number = *slot))
        return true;
    if (table->count == STRINGS_MOST || (table->bytes += length) > STRINGS_MOST_BYTES)
        return fail(err, KILN_BAD_INPUT, "there are more than %d different strings, or 256 MB of them", STRINGS_MOST);
    char *copy = arena_alloc(&table->memory, length + 1, 1, err);
    if (!copy)
        return false;
    table->texts[table->count] = memcpy(copy, text, length);
    *number = *slot = table->count++;
    return 2 * table->count <= table->slot_mask || rehash(table, 2 * (table->slot_mask + 1), err);
}

bool strings_add(string_table *table, const char *text, size_t length, uint32_t *number, kiln_error *err) {
    *number = 0;
    pthread_mutex_lock(&table->lock);
    bool ok = length == 0 || find_or_add(table, text, length, number, err);
    pthread_mutex_unlock(&table->lock);
    return ok;
}

const char *strings_keep(string_table *table, const char *text, kiln_error *err) {
    uint32_t number;
    return strings_add(table, text, strlen(text), &number, err) ? table->texts[number] : NULL;
}
