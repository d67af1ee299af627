#include "bake/probes/validity.h"

#include "base/cube.h"

#include <float.h>

#define CAGE_RADIUS 0.002f    /* spacings */
#define CAGE_FLOOR 2e-6f      /* of the coordinates, so that floats can tell the cage's corners apart */
#define CLEARANCE 0.1f        /* how far from a surface a moved probe stands */
#define LEAST_CLEARANCE 0.01f /* when the longest move allows no more */
#define LONGEST_MOVE 0.5f     /* along each axis, as the file has it */
#define GRAZING 0.01f

enum { MOST_TOUCHED_PLANES = 3 };

/* At right angles, and askew to whatever people model. */
static const vec3 CAGE_AXES[3] = {
    {0.8137977f, 0.4698463f, -0.3420201f}, {-0.4409696f, 0.8825641f, 0.1631759f}, {0.3785223f, 0.0180283f, 0.9254166f}};

void validity_aim(vec3 origin, float spacing, k_cast rays[VALIDITY_RAYS]) {
    for (uint32_t i = 0; i < BURIAL_RAYS; i++) {
        vec3 through = cube_direction(i / 4, i & 1 ? 0.25f : -0.25f, i & 2 ? 0.25f : -0.25f);
        rays[i] = (k_cast){origin, FLT_MAX, v3_unit(through)};
    }
    float radius = maxf(CAGE_RADIUS * spacing, CAGE_FLOOR * v3_largest(v3_abs(origin)));
    for (uint32_t i = 0; i < CAGE_RAYS; i++) {
        vec3 from = v3_scale(CAGE_AXES[i / 4], i & 1 ? 1 : -1);
        vec3 edge = v3_sub(v3_scale(CAGE_AXES[(i / 4 + 1) % 3], i & 2 ? 1 : -1), from);
        vec3 start = v3_madd(from, edge, -0.1f); /* the edges overshoot, so that the corners have no gaps */
        rays[BURIAL_RAYS + i] =
            (k_cast){v3_madd(origin, start, radius), 1.2f * radius * v3_length(edge), v3_unit(edge)};
    }
}

static void propose(validity *f, vec3 move) {
    for (uint32_t i = 0; i < f->move_count; i++)
        if (v3_length(v3_sub(f->moves[i], move)) < CLEARANCE / 2)
            return;
    if (f->move_count < MOST_MOVES)
        f->moves[f->move_count++] = move;
}

/* Off each touched surface toward its front, or into a room; then every other choice of sides. */
static bool propose_steps_aside(solids *known, const k_cast_hit hits[CAGE_RAYS], validity *f, kiln_error *err) {
    static const uint32_t FLIPS_BY_COUNT[] = {0, 1, 2, 4, 3, 5, 6, 7};
    vec3 fronts[MOST_TOUCHED_PLANES];
    uint32_t count = 0;
    for (int i = 0; i < CAGE_RAYS && count < MOST_TOUCHED_PLANES; i++) {
        surface_role role;
        if (hits[i].part == K_NONE)
            continue;
        if (!solids_role(known, hits[i].part, hits[i].triangle, &role, err))
            return false;
        vec3 normal = octahedral_unpack(hits[i].face_normal);
        uint32_t like = 0;
        while (like < count && fabsf(v3_dot(fronts[like], normal)) < 0.9f)
            like++;
        if (like == count)
            fronts[count++] = (hits[i].backface != 0) == (role == ROLE_ROOM) ? normal : v3_neg(normal);
    }
    f->on_surface = count > 0;
    for (size_t i = 0; count && i < COUNT_OF(FLIPS_BY_COUNT); i++) {
        vec3 move = {0};
        for (uint32_t k = 0; k < count; k++)
            move = v3_madd(move, fronts[k], FLIPS_BY_COUNT[i] >> k & 1 ? -CLEARANCE : CLEARANCE);
        propose(f, move);
    }
    return true;
}

/* Straight out through each surface that is near enough, the nearest first. `depths` is INFINITY for other rays. */
static void propose_exits(const k_cast_hit hits[BURIAL_RAYS], float depths[BURIAL_RAYS], validity *f) {
    for (int round = 0; round < BURIAL_RAYS; round++) {
        int nearest = 0;
        for (int i = 1; i < BURIAL_RAYS; i++)
            nearest = depths[i] < depths[nearest] - 1e-3f ? i : nearest; /* rounding must not break a tie */
        if (isinf(depths[nearest]))
            return;
        vec3 outward = v3_neg(octahedral_unpack(hits[nearest].face_normal));
        float length = minf(depths[nearest] + CLEARANCE, LONGEST_MOVE / v3_largest(v3_abs(outward)));
        if (length >= depths[nearest] + LEAST_CLEARANCE)
            propose(f, v3_scale(outward, length));
        depths[nearest] = INFINITY;
    }
}

bool validity_judge(solids *known, const k_cast rays[VALIDITY_RAYS], const k_cast_hit hits[VALIDITY_RAYS],
                    float spacing, validity *result, kiln_error *err) {
    *result = (validity){0};
    float depths[BURIAL_RAYS];
    uint32_t in_solid = 0, behind_cavity = 0;
    for (int i = 0; i < BURIAL_RAYS; i++) {
        depths[i] = INFINITY;
        if (hits[i].part == K_NONE || !hits[i].backface)
            continue;
        surface_role role;
        if (!solids_role(known, hits[i].part, hits[i].triangle, &role, err))
            return false;
        result->open_backfaces += role != ROLE_ROOM;
        float slope = fabsf(v3_dot(octahedral_unpack(hits[i].face_normal), rays[i].direction));
        if (slope > GRAZING && (role == ROLE_SOLID || role == ROLE_CAVITY)) {
            depths[i] = hits[i].distance * slope / spacing;
            ++*(role == ROLE_SOLID ? &in_solid : &behind_cavity);
        }
    }
    /* The back of a cavity is a solid's inside only where that solid is seen too; else it is the outside of a room. */
    result->backfaces = in_solid ? in_solid + behind_cavity : 0;
    if (!propose_steps_aside(known, hits + BURIAL_RAYS, result, err))
        return false;
    if (result->backfaces > MOST_BACKFACES)
        propose_exits(hits, depths, result);
    return true;
}
