#include "scene/sphere.h"

enum { BANDS = 12, SECTORS = 24, VERTICES = (BANDS - 1) * SECTORS + 2, TRIANGLES = 2 * (BANDS - 1) * SECTORS };

/* Rings count from the top; the first and the last are a single pole each. */
static uint32_t vertex_at(uint32_t ring, uint32_t sector) {
    return ring == 0 ? 0 : ring == BANDS ? VERTICES - 1 : 1 + (ring - 1) * SECTORS + sector % SECTORS;
}

static uint32_t *add_triangle(uint32_t *indices, uint32_t a, uint32_t b, uint32_t c) {
    indices[0] = a;
    indices[1] = b;
    indices[2] = c;
    return indices + 3;
}

mesh *sphere_mesh(arena *memory, kiln_error *err) {
    mesh *sphere = ARENA_NEW(memory, mesh, 1, err);
    vec3 *positions = ARENA_NEW(memory, vec3, VERTICES, err);
    uint32_t *indices = ARENA_NEW(memory, uint32_t, 3 * TRIANGLES, err);
    if (!sphere || !positions || !indices)
        return NULL;
    *sphere = (mesh){VERTICES, TRIANGLES, .positions = positions, .normals = positions, .indices = indices};
    positions[0] = v3(0, 1, 0);
    positions[VERTICES - 1] = v3(0, -1, 0);
    for (uint32_t ring = 1; ring < BANDS; ring++)
        for (uint32_t sector = 0; sector < SECTORS; sector++) {
            double down = M_PI * ring / BANDS, around = 2 * M_PI * sector / SECTORS;
            uint32_t here = vertex_at(ring, sector), next = vertex_at(ring, sector + 1);
            positions[here] = v3((float)(sin(down) * cos(around)), (float)cos(down), (float)(sin(down) * sin(around)));
            indices = add_triangle(indices, here, vertex_at(ring - 1, sector + 1), next);
            indices = add_triangle(indices, here, next, vertex_at(ring + 1, sector));
        }
    return sphere;
}
