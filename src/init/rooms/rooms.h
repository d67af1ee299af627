/* The rooms of a scene, found from its geometry alone. A courtyard counts as one, and an L-shaped room as two. */
#pragma once

#include "init/rooms/room_box.h"
#include "init/vantage.h"

typedef struct room {
    room_box box;
    vantage view;
    bool is_lit;      /* it has a lamp, or its vantage sees light */
    uint32_t nesting; /* how many larger rooms' boxes it lies in, one inside the other */
} room;

typedef struct room_list {
    room *items; /* the largest first */
    uint32_t count;
} room_list;

bool find_rooms(ray_caster *c, arena *memory, room_list *rooms, kiln_error *err);
