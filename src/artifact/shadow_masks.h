/* The mixed lights of a lightmap or a volume: shadow-masks.bin, and the manifest's "shadow_masks". */
#pragma once

#include "artifact/store.h"

#include <kiln/read/lights.h>

#define SHADOW_MASKS_FILE "shadow-masks.bin"

typedef struct mask_layout {
    uint32_t anchor_count;
    uint32_t page_count; /* 0 for a volume */
    size_t bytes;        /* of one page, or of one light's probes at one anchor */
} mask_layout;

typedef struct shadow_masks {
    uint32_t mixed_count;
    const kiln_mixed_light *mixed;
    const uint8_t *const *masks; /* as in kiln_lightmap or kiln_probes */
} shadow_masks;

/* Only the sun moves, so only its masks differ between anchors. */
static inline uint32_t shadow_mask_sets(const kiln_mixed_light *mixed, uint32_t count, uint32_t anchor_count) {
    for (uint32_t i = 0; i < count; i++)
        if (mixed[i].kind == KILN_SHADOW_OF_SUN)
            return anchor_count;
    return count > 0;
}

/* Where a light's masks begin among those of one probe: the planes of the lights before it. */
static inline uint32_t shadow_mask_plane(const kiln_mixed_light *mixed, uint32_t light, uint32_t anchor_count) {
    uint32_t planes = 0;
    for (uint32_t i = 0; i < light; i++)
        planes += shadow_mask_sets(&mixed[i], 1, anchor_count);
    return planes;
}

/* As the manifest lists them. NULL on failure. */
json_t *mixed_lights_json(const kiln_mixed_light *mixed, uint32_t count);
void mixed_lights_read(manifest_field list, arena *memory, shadow_masks *s);

/* Adds the file to the draft and its listing to the manifest, unless there are no mixed lights. */
bool shadow_masks_write(store_draft *draft, const mask_layout *layout, const shadow_masks *shadows, json_t **root,
                        kiln_error *err);
/* Reads "shadow_masks", if the manifest has it. Unless `keep`, the masks are only checked. */
shadow_masks shadow_masks_read(manifest *m, const mask_layout *layout, bool keep, arena *memory);
