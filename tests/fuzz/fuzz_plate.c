/* libFuzzer target: a plate. One that opens is composited. */
#include "support/fuzz_artifact.h"

#include <kiln/read.h>

static bool use(const kiln_source *source, kiln_error *err) {
    kiln_plate *plate = kiln_plate_open(source, err);
    if (!plate)
        return false;
    kiln_plate_lighting now = kiln_plate_lighting_at(plate, 11);
    float *rgb = calloc((size_t)plate->width * plate->height, 3 * sizeof(float)), place[2], depth;
    fuzz_require(kiln_plate_composite(plate, &now, 0, plate->height, NULL, rgb));
    for (int i = 0; i <= 4; i++) {
        kiln_plate_surface surface;
        if (kiln_plate_surface_at(plate, (float)(plate->width * i) / 4, (float)(plate->height * i) / 4, &surface) &&
            kiln_plate_project(plate, surface.position, place, &depth))
            kiln_plate_shade(plate, &now, place[0], place[1], &(kiln_plate_shadow){0.5f, 0.5f}, rgb);
    }
    free(rgb);
    kiln_plate_free(plate);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { return fuzz_artifact(data, size, &plate_kind, use); }
