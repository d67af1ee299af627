/* A recipe's [plates]. */
#pragma once

#include "artifact/plate.h"
#include "recipe/scene_file/camera_table.h"

typedef struct plates_table {
    const toml_value *source;
    const char *scene; /* ready to open */
    const char *key;   /* or NULL */
    uint32_t size[2];
    double overscan, scale;
    float_list anchors;
    LIST_OF(uint32_t) layers;
    plate_sampling sampling;
    float clamp_indirect, filter_glossy; /* the scene's own hold where these are not given */
    bool denoise;
    LIST_OF(scene_file_camera) view;
    /* Worked out, as are the anchors, the seed and the sample counts where the recipe or the run decides them. */
    uint32_t width, height;
    plate_layers wanted;
} plates_table;

extern const schema plates_schema;
