/* libFuzzer target: a plate's manifest, with a checksum that matches. Every file that it lists is 16 bytes of 0x7b or,
 * for depth and id, 8. A plate that opens is composited. */
#include "base/hash.h"

#include <kiln/read.h>
#include <string.h>

typedef struct input {
    const uint8_t *data;
    size_t size;
    digest checksum;
} input;

static bool supply(void *user, const char *name, const void **bytes, size_t *size) {
    const input *given = user;
    bool is_manifest = strcmp(name, "manifest.json") == 0, is_checksum = strcmp(name, "manifest.sha256") == 0;
    *bytes = is_manifest ? (const void *)given->data : is_checksum ? given->checksum.hex : "{{{{{{{{{{{{{{{{";
    *size = is_manifest ? given->size : is_checksum ? 64 : name[0] == 'd' || name[0] == 'i' ? 8 : 16;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input given = {data, size, digest_of(data, size)};
    kiln_error err;
    kiln_plate *plate = kiln_plate_open(&(kiln_source){.read = supply, .user = &given}, &err);
    if (!plate)
        return 0;
    kiln_plate_lighting now = kiln_plate_lighting_at(plate, 11);
    kiln_plate_surface surface;
    float rgb[3 * 4], place[2], depth;
    kiln_plate_composite(plate, &now, 0, plate->height, NULL, rgb);
    if (kiln_plate_surface_at(plate, 1, 1, &surface) && kiln_plate_project(plate, surface.position, place, &depth))
        kiln_plate_shade(plate, &now, place[0], place[1], &(kiln_plate_shadow){0.5f, 0.5f}, rgb);
    kiln_plate_free(plate);
    return 0;
}
