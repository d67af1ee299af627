/* Free points from which to capture reflections. */
#pragma once

#include "init/fit.h"
#include "init/rooms/room_box.h"
#include "scene/box_tree.h"

/* What is seen from a point. But for the clearance, each is a share of the view. */
typedef struct outlook {
    float clearance;
    float met, backs;              /* surfaces, and their backs */
    float wall_backs, floor_backs; /* among upright surfaces, and among those that face up */
    float light;                   /* the sky, and what gives or passes light */
} outlook;

typedef struct vantage {
    vec3 place;
    outlook seen;
} vantage;

/* Near the middle, at about eye height, and clear of furniture. */
vantage vantage_in_room(ray_caster *c, const room_box *box);
/* A little above open ground, and away from the boxes in `indoors`. False if there is no such ground. */
bool vantage_outdoors(ray_caster *c, const box_tree *indoors, vantage *found);
/* For a model without rooms: well clear of surfaces, and surrounded by them if it can be. */
vantage vantage_in_frame(ray_caster *c, const fitted_frame *frame);

/* Whether it has a lamp, an emitter or glass. */
bool has_own_light(const world *w);
