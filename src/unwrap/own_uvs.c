#include "unwrap/own_uvs.h"

#include "unwrap/overlap.h"
#include "unwrap/plane.h"

/* Allowances for what quantising a good set of UVs does to it. */
static const float MOST_OUTSIDE = 1e-4f;
static const double MOST_OVERLAP = 1e-4, MOST_COLLAPSED = 1e-2;

typedef struct uv_tally {
    double surface, collapsed, covered;
    bool outside;
} uv_tally;

static vec2 *tally_part(const layout_part *part, vec2 *corners, uv_tally *tally) {
    const mesh *geometry = part->placed.geometry;
    for (uint32_t t = 0; t < geometry->triangle_count; t++) {
        double area = place_triangle(&part->placed, t, (dvec3){0}).area;
        if (area == 0)
            continue;
        for (size_t k = 0; k < 3; k++) {
            vec2 uv = corners[k] = part->own_uvs[geometry->indices[3 * (size_t)t + k]];
            tally->outside |= !(fabsf(uv.x - 0.5f) <= 0.5f + MOST_OUTSIDE && fabsf(uv.y - 0.5f) <= 0.5f + MOST_OUTSIDE);
        }
        double covered = fabs(signed_area(corners[0], corners[1], corners[2]));
        tally->surface += area;
        tally->covered += covered;
        tally->collapsed += covered == 0 ? area : 0;
        corners += 3;
    }
    return corners;
}

bool judge_own_uvs(const layout_part *const *parts, uint32_t count, uv_verdict *verdict, kiln_error *err) {
    *verdict = (uv_verdict){"is missing from some of its primitives"};
    size_t triangles = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!parts[i]->own_uvs)
            return true;
        triangles += parts[i]->placed.geometry->triangle_count;
    }
    arena scratch = {0};
    vec2 *corners = ARENA_NEW(&scratch, vec2, 3 * triangles, err), *end = corners;
    if (!corners)
        return false;
    uv_tally tally = {0};
    for (uint32_t i = 0; i < count; i++)
        end = tally_part(parts[i], end, &tally);
    bool ok = true, overlaps = tally.covered > 1.01;
    if (!tally.outside && !overlaps)
        ok = find_overlap(corners, (uint32_t)((end - corners) / 3), MOST_OVERLAP, &overlaps, err);
    arena_release(&scratch);
    bool collapsed = tally.covered == 0 || tally.collapsed > MOST_COLLAPSED * tally.surface;
    verdict->fault = tally.outside ? "leaves 0 to 1" : overlaps ? "overlaps itself" : collapsed ? "has no area" : NULL;
    if (!verdict->fault)
        *verdict = (uv_verdict){NULL, (float)sqrt(tally.surface / tally.covered), (float)tally.covered};
    return ok;
}
