/* Points from which to look for rooms. They are strewn beside walls, so that open land costs nothing. */
#pragma once

#include "init/rays.h"

/* Metres. Less is a gap in the furniture. */
#define LOWEST_ROOM 1.7f
#define NARROWEST_ROOM 0.7f

typedef struct room_seed {
    vec3 place;           /* above most furniture */
    float floor, ceiling; /* heights; the ceiling is INFINITY under the open sky */
    float width;          /* of the free space around it, at its narrowest */
    uint32_t number;      /* in the order of finding */
} room_seed;

/* Those under a roof come first, and among them those in wide spaces. */
bool find_room_seeds(ray_caster *c, arena *memory, room_seed **seeds, uint32_t *count, kiln_error *err);

/* Sets the caster's metre to a power of ten if the widest rooms are absurdly high, as in a model in centimetres. */
bool guess_metre(ray_caster *c, kiln_error *err);
