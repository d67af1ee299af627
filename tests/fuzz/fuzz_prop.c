/* libFuzzer target: a prop. One that opens is blended, and drawn from all sides. */
#include "support/fuzz_artifact.h"

#include <kiln/read.h>

static bool use(const kiln_source *source, kiln_error *err) {
    kiln_prop *prop = kiln_prop_open(source, err);
    if (!prop)
        return false;
    const kiln_prop_layout *layout = &prop->layout;
    uint16_t *texels = calloc((size_t)layout->atlas_size * layout->atlas_size, 4 * sizeof *texels);
    kiln_prop_radiance_at(prop, 10, texels);
    free(texels);
    for (int i = 0; i < 27; i++) {
        float eye[3], direction[3];
        for (int axis = 0, rest = i; axis < 3; axis++, rest /= 3) {
            direction[axis] = (float)(rest % 3 - 1);
            eye[axis] = layout->center[axis] - layout->radius * (4 * direction[axis] + 0.1f);
        }
        kiln_prop_pixel pixel = kiln_prop_sample(prop, eye, direction, (float)i);
        fuzz_require(
            isfinite(pixel.coverage + pixel.radiance[0] + pixel.radiance[1] + pixel.radiance[2] + pixel.normal[0]));
    }
    kiln_prop_free(prop);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { return fuzz_artifact(data, size, &prop_kind, use); }
