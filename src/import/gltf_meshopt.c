/* KHR_meshopt_compression, and EXT_meshopt_compression, which is a subset of it. */
#include "import/gltf.h"
#include "import/meshopt_codec.h"

#include <meshoptimizer.h>

enum mode { MODE_ATTRIBUTES, MODE_TRIANGLES, MODE_INDICES };
enum filter { FILTER_NONE, FILTER_OCTAHEDRAL, FILTER_QUATERNION, FILTER_EXPONENTIAL, FILTER_COLOR };

typedef struct packed_view {
    const json_t *json;
    byte_span packed;
    uint8_t *unpacked;
    uint32_t count, stride, mode, filter;
    bool decoded;
} packed_view;

static bool is_version_1(const packed_view *view) {
    return view->mode == MODE_ATTRIBUTES && view->packed.size && view->packed.data[0] == MESHOPT_ATTRIBUTES_V1;
}

/* Two bits of header stand for 16 bytes at most, or in version 1 for 256. */
static uint64_t most_unpacked_bytes(const packed_view *view) {
    return (uint64_t)view->packed.size * (is_version_1(view) ? 1024 : 64);
}

/* The decoders rely on these. */
static bool layout_is_valid(const packed_view *view) {
    uint32_t stride = view->stride;
    if (view->mode != MODE_ATTRIBUTES)
        return (stride == 2 || stride == 4) && view->filter == FILTER_NONE &&
               (view->mode == MODE_INDICES || view->count % 3 == 0);
    if (view->filter != FILTER_NONE && view->filter != FILTER_EXPONENTIAL)
        return stride == 8 || (stride == 4 && view->filter != FILTER_QUATERNION);
    return stride > 0 && stride <= 256 && stride % 4 == 0;
}

static bool plan_view(gltf *g, const json_t *json, packed_view *view) {
    static const char *const MODES[] = {"ATTRIBUTES", "TRIANGLES", "INDICES"};
    static const char *const FILTERS[] = {"NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"};
    gltf_require(g, json, "count");
    gltf_require(g, json, "mode");
    view->json = json;
    view->count = gltf_integer(g, json, "count", 0);
    view->stride = gltf_integer(g, json, "byteStride", 0);
    view->mode = gltf_word(g, json, "mode", MODES, COUNT_OF(MODES));
    view->filter = gltf_word(g, json, "filter", FILTERS, COUNT_OF(FILTERS));
    if (!gltf_buffer_range(g, json, &view->packed))
        return false;
    if (!layout_is_valid(view))
        return gltf_refuse(g, json, NULL, "a byteStride of %u and a count of %u do not suit its mode and filter",
                           view->stride, view->count);
    if ((uint64_t)view->count * view->stride > most_unpacked_bytes(view))
        return gltf_refuse(g, json, "count", "%zu bytes cannot hold %u elements", view->packed.size, view->count);
    view->unpacked = gltf_alloc(g, view->count, view->stride);
    return view->unpacked != NULL;
}

static bool decode_view(const packed_view *view) {
    int (*const decoders[])(void *, size_t, size_t, const unsigned char *, size_t) = {
        meshopt_decodeVertexBuffer, meshopt_decodeIndexBuffer, meshopt_decodeIndexSequence};
    void (*const filters[])(void *, size_t, size_t) = {NULL, meshopt_decodeFilterOct, meshopt_decodeFilterQuat,
                                                       meshopt_decodeFilterExp, meshopt_color_filter};
    byte_span packed = view->packed;
    bool ok = is_version_1(view)
                  ? meshopt_attributes_v1(view->unpacked, view->count, view->stride, packed.data, packed.size)
                  : decoders[view->mode](view->unpacked, view->count, view->stride, packed.data, packed.size) == 0;
    if (ok && view->filter != FILTER_NONE)
        filters[view->filter](view->unpacked, view->count, view->stride);
    return ok;
}

bool gltf_decode_meshopt(gltf *g) {
    uint32_t view_count = gltf_count(g, "bufferViews"), count = 0;
    packed_view *views = GLTF_NEW(g, packed_view, view_count);
    for (uint32_t i = 0; i < view_count && !g->failed; i++) {
        const json_t *owner = gltf_element(g, "bufferViews", i);
        const json_t *json = gltf_extension(g, owner, "KHR_meshopt_compression");
        if (!json)
            json = gltf_extension(g, owner, "EXT_meshopt_compression");
        if (!json || !plan_view(g, json, &views[count]))
            continue;
        g->views[i].bytes = (byte_span){views[count].unpacked, (size_t)views[count].count * views[count].stride};
        count++;
    }
    if (g->failed)
        return false;
#pragma omp parallel for schedule(dynamic) if (count > 1 && g->bytes_read > 1 << 20)
    for (uint32_t i = 0; i < count; i++)
        views[i].decoded = decode_view(&views[i]);
    for (uint32_t i = 0; i < count; i++)
        if (!views[i].decoded)
            return gltf_refuse(g, views[i].json, NULL, "the compressed data is damaged");
    return true;
}
