#include "support/shapes.h"

#include "base/cube.h"

mesh *box_faces(vec3 low, vec3 high, uint32_t faces, bool inward) {
    static const uint32_t FROM_OUTSIDE[6] = {0, 1, 3, 0, 3, 2};
    mesh *box = ARENA_NEW(test_memory(), mesh, 1, NULL);
    vec3 *positions = ARENA_NEW(test_memory(), vec3, 24, NULL);
    uint32_t *indices = ARENA_NEW(test_memory(), uint32_t, 36, NULL);
    *box = (mesh){.positions = positions, .indices = indices};
    for (uint32_t face = 0; face < 6; face++) {
        if (!(faces >> face & 1))
            continue;
        for (uint32_t k = 0; k < 6; k++)
            indices[3 * box->triangle_count + k] = box->vertex_count + FROM_OUTSIDE[inward ? 5 - k : k];
        box->triangle_count += 2;
        for (int k = 0; k < 4; k++) {
            vec3 d = cube_direction(face, k & 1 ? 1 : -1, k & 2 ? 1 : -1);
            positions[box->vertex_count++] =
                v3((d.x > 0 ? high : low).x, (d.y > 0 ? high : low).y, (d.z > 0 ? high : low).z);
        }
    }
    return box;
}

world *shapes_world(void) {
    world *w = world_create(NULL);
    for (int i = SHAPE_PLAIN; i <= SHAPE_GLOWING; i++) {
        k_material *material = ARENA_APPEND(&w->memory, w->materials, w->material_count, NULL);
        *material = k_default_material();
        material->emission = v3_all(i == SHAPE_GLOWING);
    }
    return w;
}

uint32_t shapes_add(world *w, uint32_t object, const mesh *geometry, uint32_t material, const transform *placement) {
    world_part *part = ARENA_APPEND(&w->memory, w->parts, w->part_count, NULL);
    *part = (world_part){geometry, placement ? *placement : transform_identity(), material, object, "shape"};
    return w->part_count - 1;
}
