/* The place on a surface that one texel stands for. */
#pragma once

#include "bake/lightmap/claims.h"

typedef struct site {
    vec2 texel;        /* in the page: the texel's centre, or a point just inside the chart that is near to it */
    vec3 point;        /* relative to the world's origin, and clear of the surface by more than rounding */
    vec3 face, normal; /* unit: the triangle's own, and the smooth one */
    vec3 du, dv;       /* one texel's step in each direction */
    vec2 patch;        /* the shares of those steps that a patch can span and stay on the chart */
    float bulge;       /* how far above the triangle the smooth surface lies */
} site;

/* `texel` counts through all pages, and has a claim. */
site site_of(const layout *l, const claim *claims, uint32_t texel, dvec3 origin);

/* Whether a place in a texel's page lies on the part that claims that texel. */
bool lies_on_part(const layout *l, const claim *claims, uint32_t texel, vec2 place);

/* A triangle's steps for one texel along u and v. `corners` are in texels, and have an area. */
void texel_steps(const placed_triangle *t, const vec2 corners[3], vec3 *du, vec3 *dv);

/* How far above a triangle a ray must start so that rounding cannot put it below. */
float clearance_of(const placed_triangle *t);
