#include "export/engines/adaptive/nooks.h"

#include "export/engines/volume.h"

/* Metres. Two steps lead out of any room's corner. */
static const float ROOM_RADIUS = 0.125f, STEP = 0.2f;
enum { STEPS = 2 };

static bool is_dark_around(vec3 middle, darkness_test *is_dark, const void *context) {
    bool all = is_dark(context, middle);
    for (uint32_t side = 0; all && side < SIDES; side++)
        all = is_dark(context, v3_madd(middle, side_direction(side), ROOM_RADIUS));
    return all;
}

bool is_nook(vec3 point, darkness_test *is_dark, const void *context) {
    for (int steps = STEPS; steps > 0; steps--)
        for (uint32_t i = 0; i < 27; i++)
            if (is_dark_around(v3_madd(point, v3_unit(neighbour_step(i)), STEP * (float)steps), is_dark, context))
                return false;
    return true;
}
