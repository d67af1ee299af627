/* libFuzzer target: a detail atlas from bytes. The input is a manifest, a base, a normal and a roughness file, and a
 * schema 1 part's manifest, with "~~~~" between them. In a manifest, @1 to @3 stand for those files' hashes and #1 to
 * #3 for their sizes, so that changes get past the checksums. */
#include "base/file.h"
#include "base/hash.h"
#include "texel/format.h"

#include <kiln/read.h>
#include <stdio.h>
#include <string.h>

enum { MANIFEST, BASE, NORMAL, ROUGHNESS, PART_MANIFEST, PIECES };

typedef struct archive {
    byte_span pieces[PIECES];
    digest hashes[PIECES];
} archive;

static void fill_in(archive *a, int piece, arena *memory) {
    byte_span text = a->pieces[piece];
    char *filled = ARENA_NEW(memory, char, 33 * text.size + 1, NULL), *end = filled;
    for (size_t i = 0; i < text.size; i++) {
        int named = i + 1 < text.size ? text.data[i + 1] - '0' : 0;
        if (named < BASE || named > ROUGHNESS || (text.data[i] != '@' && text.data[i] != '#'))
            *end++ = (char)text.data[i];
        else if (text.data[i++] == '@')
            end += sprintf(end, "%s", a->hashes[named].hex);
        else
            end += sprintf(end, "%zu", a->pieces[named].size);
    }
    a->pieces[piece] = (byte_span){(const uint8_t *)filled, (size_t)(end - filled)};
    a->hashes[piece] = digest_of(filled, a->pieces[piece].size);
}

static bool supply(void *user, const char *name, const void **bytes, size_t *size) {
    const archive *a = user;
    int piece = strstr(name, "base")        ? BASE
                : strstr(name, "normal")    ? NORMAL
                : strstr(name, "roughness") ? ROUGHNESS
                : strchr(name, '/')         ? PART_MANIFEST
                                            : MANIFEST;
    bool is_checksum = strstr(name, ".sha256") != NULL;
    *bytes = is_checksum ? (const void *)a->hashes[piece].hex : a->pieces[piece].data;
    *size = is_checksum ? strlen(a->hashes[piece].hex) : a->pieces[piece].size;
    return true;
}

static void use(const kiln_detail *atlas, arena *memory) {
    for (uint32_t level = 0; level < atlas->level_count; level++) {
        uint8_t *rgba =
            arena_alloc(memory, (size_t)mip_side(atlas->width, level) * mip_side(atlas->height, level), 4, NULL);
        for (int map = 0; map < KILN_DETAIL_MAP_COUNT; map++)
            kiln_detail_decode(atlas, atlas->page_count - 1, map, level, rgba);
        for (uint32_t i = 0; i < atlas->part_count; i++)
            for (int corner = 0; corner < 3; corner++) {
                const float uv[2] = {(float)corner - 0.6f, (float)corner - 0.7f};
                kiln_detail_sample(atlas, kiln_detail_find(atlas, atlas->parts[i].number), uv, (float)level + 0.5f);
            }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    arena memory = {0};
    archive a;
    const uint8_t *end = data + size;
    for (int piece = 0; piece < PIECES; piece++) {
        const uint8_t *split = memmem(data, (size_t)(end - data), "~~~~", 4);
        a.pieces[piece] = (byte_span){data, (size_t)((split ? split : end) - data)};
        a.hashes[piece] = digest_of(data, a.pieces[piece].size);
        data = split ? split + 4 : end;
    }
    fill_in(&a, MANIFEST, &memory);
    fill_in(&a, PART_MANIFEST, &memory);
    kiln_detail *atlas = kiln_detail_open(&(kiln_source){.read = supply, .user = &a}, &(kiln_error){0});
    if (atlas)
        use(atlas, &memory);
    kiln_detail_free(atlas);
    arena_release(&memory);
    return 0;
}
