/* libFuzzer target: a .gltf or .glb with the files beside it, loaded and then read as the later steps read it. */
#include "import/model.h"
#include "support/fuzz_folder.h"

static void check_mesh(const mesh *geometry) {
    for (size_t i = 0; i < 3 * (size_t)geometry->triangle_count; i++) {
        size_t at = geometry->indices[i];
        if (at >= geometry->vertex_count || !isfinite(geometry->positions[at].z) ||
            (geometry->normals && !isfinite(geometry->normals[at].z)) ||
            (geometry->uvs[0] && !isfinite(geometry->uvs[0][at].y)) ||
            (geometry->uvs[1] && !isfinite(geometry->uvs[1][at].y)) ||
            (geometry->colors && !isfinite(geometry->colors[4 * at + 3])))
            abort();
    }
}

static void check_model(const model *loaded) {
    for (const model_group *group = loaded->groups; group < loaded->groups + loaded->group_count; group++)
        for (uint32_t i = 0; i < group->primitive_count; i++)
            check_mesh(&group->primitives[i].geometry);
    for (uint32_t i = 0; i < loaded->material_count; i++) {
        const k_material *m = &loaded->materials[i].surface;
        if (!isfinite(v3_sum(m->emission) + v3_sum(m->extinction) + v3_sum(m->specular) + m->dispersion))
            abort();
        for (const k_texture_use *use = m->textures; use < m->textures + K_SLOT_COUNT; use++)
            if (use->uv_set > 1 || (use->texture != K_NONE && use->texture >= loaded->texture_count))
                abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kiln_error err = {0};
    model *loaded = model_load(fuzz_unpack(data, size, "model").text, NULL, NULL, &err);
    fuzz_require(loaded || err.message[0]);
    if (loaded)
        check_model(loaded);
    model_free(loaded);
    return 0;
}
