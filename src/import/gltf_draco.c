/* KHR_draco_mesh_compression. */
#include "bridge/draco.h"
#include "import/gltf.h"

static const char EXTENSION[] = "KHR_draco_mesh_compression";

typedef struct gltf_draco {
    const json_t *json;
    byte_span packed;
    arena memory;
    kiln_error fault;
    draco_mesh decoded;
    gltf_accessor *accessors; /* one for each attribute, and then the indices */
} gltf_draco;

typedef struct draco_jobs {
    gltf_draco **list;
    uint32_t count;
} draco_jobs;

/* Adds a job unless the view has had one. NULL when the primitive is not Draco. */
static gltf_draco *plan_primitive(gltf *g, const json_t *primitive, draco_jobs *jobs) {
    const json_t *json = gltf_extension(g, primitive, EXTENSION);
    gltf_view *view = json ? gltf_view_of(g, json) : NULL;
    if (view && !view->draco && (view->draco = GLTF_NEW(g, gltf_draco, 1)) != NULL) {
        *view->draco = (gltf_draco){.json = json, .packed = view->bytes};
        jobs->list[jobs->count++] = view->draco;
    }
    return view ? view->draco : NULL;
}

static void run_jobs(gltf *g, const draco_jobs *jobs) {
#pragma omp parallel for schedule(dynamic) if (jobs->count > 1)
    for (uint32_t i = 0; i < jobs->count; i++)
        draco_decode(&jobs->list[i]->memory, jobs->list[i]->packed, &jobs->list[i]->decoded, &jobs->list[i]->fault);
    for (uint32_t i = 0; i < jobs->count; i++)
        arena_adopt(&g->result->memory, &jobs->list[i]->memory);
}

bool gltf_decode_draco(gltf *g) {
    draco_jobs jobs = {.list = GLTF_NEW(g, gltf_draco *, gltf_count(g, "bufferViews"))};
    bool *planned = GLTF_NEW(g, bool, gltf_count(g, "meshes"));
    for (uint32_t i = 0; i < g->result->node_count && !g->failed; i++) {
        uint32_t index = gltf_mesh_of(g, &g->result->nodes[i]);
        if (index == K_NONE || planned[index])
            continue;
        planned[index] = true;
        const json_t *primitives = gltf_objects(g, gltf_element(g, "meshes", index), "primitives");
        for (size_t k = 0; k < json_array_size(primitives); k++)
            if (gltf_has_triangles(g, json_array_get(primitives, k)))
                plan_primitive(g, json_array_get(primitives, k), &jobs);
    }
    if (!g->failed)
        run_jobs(g, &jobs);
    return !g->failed;
}

/* Decodes it now if it is outside the scene. */
static gltf_draco *draco_of(gltf *g, const json_t *primitive) {
    draco_jobs late = {.list = (gltf_draco *[1]){NULL}};
    gltf_draco *draco = plan_primitive(g, primitive, &late);
    if (late.count)
        run_jobs(g, &late);
    if (draco && draco->fault.status != KILN_OK)
        gltf_refuse(g, draco->json, NULL, "cannot decode the Draco data: %s", draco->fault.message);
    if (draco && !draco->accessors)
        draco->accessors = GLTF_NEW(g, gltf_accessor, draco->decoded.attribute_count + 1);
    return g->failed ? NULL : draco;
}

static gltf_accessor *indices_of(gltf_draco *draco) {
    gltf_accessor *indices = &draco->accessors[draco->decoded.attribute_count];
    if (!indices->json)
        *indices = (gltf_accessor){.json = draco->json,
                                   .data = (const uint8_t *)draco->decoded.indices,
                                   .stride = sizeof(uint32_t),
                                   .count = draco->decoded.triangle_count * 3,
                                   .components = 1,
                                   .component_type = COMPONENT_U32};
    return indices;
}

gltf_accessor *gltf_draco_accessor(gltf *g, const json_t *primitive, const char *name) {
    gltf_draco *draco = draco_of(g, primitive);
    if (!draco || !name)
        return draco ? indices_of(draco) : NULL;
    const json_t *ids = gltf_object(g, gltf_extension(g, primitive, EXTENSION), "attributes");
    uint32_t id = gltf_integer(g, ids, name, K_NONE);
    uint32_t described = gltf_index(g, gltf_member(primitive, "attributes"), name, "accessors");
    if (id == K_NONE || described == K_NONE)
        return NULL;
    const draco_mesh *decoded = &draco->decoded;
    for (uint32_t i = 0; i < decoded->attribute_count; i++) {
        const draco_attribute *found = &decoded->attributes[i];
        gltf_accessor *accessor = &draco->accessors[i];
        if (found->id != id || !found->component_type)
            continue;
        const json_t *description = gltf_element(g, "accessors", described);
        if (!accessor->json)
            *accessor = (gltf_accessor){.json = description,
                                        .data = found->values,
                                        .stride = found->stride,
                                        .count = decoded->vertex_count,
                                        .components = found->components,
                                        .component_type = found->component_type,
                                        .normalized = gltf_flag(g, description, "normalized", false)};
        return accessor;
    }
    gltf_refuse(g, ids, name, "the Draco data has no attribute %u", id);
    return NULL;
}
