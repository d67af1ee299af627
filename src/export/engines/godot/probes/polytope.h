/* Planes, and what they leave of a box. */
#pragma once

#include "base/bounds.h"

/* A point p is over it when normal . p > distance. The normal has unit length. */
typedef struct plane3 {
    vec3 normal;
    float distance;
} plane3;

static inline plane3 plane_through(vec3 normal, vec3 point) { return (plane3){normal, v3_dot(normal, point)}; }
static inline plane3 plane_flipped(plane3 p) { return (plane3){v3_neg(p.normal), -p.distance}; }
static inline float height_over(plane3 p, vec3 point) { return v3_dot(p.normal, point) - p.distance; }

/* Whether they stay within `gap` of each other in the box, whichever way each faces. */
bool planes_coincide(plane3 a, plane3 b, bounds box, float gap);

enum { POLYTOPE_MOST_CUTS = 26, POLYTOPE_MOST_VERTICES = 64 };

typedef struct polytope {
    uint32_t count, face_count;
    vec3 vertices[POLYTOPE_MOST_VERTICES];
    uint32_t faces[POLYTOPE_MOST_VERTICES]; /* the three that meet at each vertex, as bits */
} polytope;

void polytope_from_box(bounds box, polytope *solid);
/* Keeps what is over the plane, which may be nothing. */
void polytope_clip(const polytope *solid, plane3 cut, polytope *kept);
/* The mean of its vertices. */
vec3 polytope_middle(const polytope *solid);
/* Its vertices and the middles of its edges and faces, as far as there is room. Returns how many. */
uint32_t polytope_outline(const polytope *solid, vec3 *points, uint32_t room);
/* Whether it reaches more than `margin` to either side. */
bool polytope_straddles(const polytope *solid, plane3 cut, float margin);
