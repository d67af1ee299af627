/* Accessors as packed floats or integers: the file's own bytes where their layout allows, else a copy. */
#include "import/gltf.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "buffers are used in place, and glTF is little-endian");

enum { ZEROS_PER_FILE_BYTE = 16 }; /* bounds an accessor without data, whose count nothing else does */

static size_t component_bytes(uint32_t type) { return type <= COMPONENT_U8 ? 1 : type <= COMPONENT_U16 ? 2 : 4; }
size_t gltf_element_bytes(const gltf_accessor *a) { return a->components * component_bytes(a->component_type); }

static bool is_unsigned(uint32_t type) {
    return type == COMPONENT_U8 || type == COMPONENT_U16 || type == COMPONENT_U32;
}

static uint32_t read_component_type(gltf *g, const json_t *owner) {
    gltf_require(g, owner, "componentType");
    uint32_t type = gltf_integer(g, owner, "componentType", COMPONENT_FLOAT);
    if (type < COMPONENT_I8 || type > COMPONENT_FLOAT || type == COMPONENT_I32)
        gltf_refuse(g, owner, "componentType", "%u is not one of 5120, 5121, 5122, 5123, 5125 and 5126", type);
    return type;
}

/* Points `a`, whose count and types are set, at the view and offset that `owner` names. */
static bool locate(gltf *g, const json_t *owner, gltf_accessor *a) {
    uint64_t offset = gltf_integer(g, owner, "byteOffset", 0);
    const gltf_view *view = gltf_view_of(g, owner);
    if (!view)
        return false;
    a->stride = view->stride ? view->stride : gltf_element_bytes(a);
    if (a->stride < gltf_element_bytes(a))
        return gltf_refuse(g, owner, NULL, "its elements of %zu bytes do not fit its view's byteStride of %zu",
                           gltf_element_bytes(a), a->stride);
    uint64_t end = offset + (a->count ? (uint64_t)(a->count - 1) * a->stride + gltf_element_bytes(a) : 0);
    if (end > view->bytes.size)
        return gltf_refuse(g, owner, NULL, "it ends at byte %llu of a buffer view that has %zu",
                           (unsigned long long)end, view->bytes.size);
    a->data = view->bytes.data + offset;
    return true;
}

static bool apply_sparse(gltf *g, const json_t *sparse, gltf_accessor *a, uint8_t *dense) {
    const json_t *places_json = gltf_object(g, sparse, "indices"), *values_json = gltf_object(g, sparse, "values");
    if (!gltf_require(g, sparse, "count") || !gltf_require(g, sparse, "indices") || !gltf_require(g, sparse, "values"))
        return false;
    uint32_t count = gltf_integer(g, sparse, "count", 0), type = read_component_type(g, places_json);
    gltf_accessor places = {.json = places_json, .count = count, .components = 1, .component_type = type};
    gltf_accessor values = {.count = count, .components = a->components, .component_type = a->component_type};
    if (!locate(g, places_json, &places) || !locate(g, values_json, &values) || !gltf_integers(g, &places, 1))
        return false;
    if (count && places.largest_integer >= a->count)
        return gltf_refuse(g, places_json, NULL, "index %u is out of range: the accessor has %u elements",
                           places.largest_integer, a->count);
    size_t size = gltf_element_bytes(a);
    for (size_t i = 0; i < count; i++)
        memcpy(dense + places.integers[i] * size, values.data + i * values.stride, size);
    return true;
}

/* Gives an accessor that is sparse, or has no view, bytes of its own. */
static bool make_dense(gltf *g, gltf_accessor *a, const json_t *sparse) {
    if (!a->data && a->count > g->bytes_read * ZEROS_PER_FILE_BYTE)
        return gltf_refuse(g, a->json, "count", "%u elements without data are too many for the file's size", a->count);
    size_t size = gltf_element_bytes(a);
    uint8_t *dense = gltf_alloc(g, a->count, size);
    if (!dense)
        return false;
    for (size_t i = 0; a->data && i < a->count; i++)
        memcpy(dense + i * size, a->data + i * a->stride, size);
    a->data = dense;
    a->stride = size;
    return !sparse || apply_sparse(g, sparse, a, dense);
}

static bool describe(gltf *g, const json_t *json, gltf_accessor *a) {
    static const char *const TYPES[] = {"SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"};
    static const uint32_t COMPONENTS[] = {1, 2, 3, 4, 4, 9, 16};
    gltf_require(g, json, "count");
    gltf_require(g, json, "type");
    a->json = json;
    a->count = gltf_integer(g, json, "count", 0);
    a->components = COMPONENTS[gltf_word(g, json, "type", TYPES, COUNT_OF(TYPES))];
    a->component_type = read_component_type(g, json);
    a->normalized = gltf_flag(g, json, "normalized", false);
    const json_t *sparse = gltf_object(g, json, "sparse");
    if (g->failed || (gltf_member(json, "bufferView") && !locate(g, json, a)))
        return false;
    return (a->data && !sparse) || make_dense(g, a, sparse);
}

gltf_accessor *gltf_accessor_at(gltf *g, uint32_t index) {
    gltf_accessor *a = &g->accessors[index];
    if (!g->failed && !a->json && !describe(g, gltf_element(g, "accessors", index), a))
        *a = (gltf_accessor){0};
    return g->failed ? NULL : a;
}

gltf_accessor *gltf_accessor_of(gltf *g, const json_t *owner, const char *key) {
    uint32_t index = gltf_index(g, owner, key, "accessors");
    return index == K_NONE ? NULL : gltf_accessor_at(g, index);
}

static bool is_packed(const gltf_accessor *a) {
    return a->stride == gltf_element_bytes(a) && (uintptr_t)a->data % component_bytes(a->component_type) == 0;
}

static bool check_components(gltf *g, const gltf_accessor *a, uint32_t least, uint32_t most) {
    return (a->components >= least && a->components <= most) ||
           gltf_refuse(g, a->json, "type", "expected %s%u components to an element for this use, found %u",
                       least < most ? "up to " : "", most, a->components);
}

/* Runs `statement` with `value` set to each component of type `type`, which is number `c` of element `i`. */
#define EACH_COMPONENT(a, type, statement)                                                                             \
    for (size_t i = 0; i < (a)->count; i++)                                                                            \
        for (size_t c = 0; c < (a)->components; c++) {                                                                 \
            type value;                                                                                                \
            memcpy(&value, (a)->data + i * (a)->stride + c * sizeof value, sizeof value);                              \
            statement;                                                                                                 \
        }

static void convert_to_floats(const gltf_accessor *a, uint32_t width, float *restrict to) {
    static const float LARGEST[] = {INT8_MAX, UINT8_MAX, INT16_MAX, UINT16_MAX, (float)INT32_MAX, (float)UINT32_MAX, 1};
    float divisor = a->normalized ? LARGEST[a->component_type - COMPONENT_I8] : 1;
    float least = a->normalized ? -1 : -INFINITY;
    for (size_t i = 0; a->components < width && i < (size_t)a->count * width; i++)
        to[i] = 1;
#define CONVERT(code, type)                                                                                            \
    if (a->component_type == (code))                                                                                   \
    EACH_COMPONENT(a, type, to[i * width + c] = maxf((float)value / divisor, least))
    CONVERT(COMPONENT_I8, int8_t)
    CONVERT(COMPONENT_U8, uint8_t)
    CONVERT(COMPONENT_I16, int16_t)
    CONVERT(COMPONENT_U16, uint16_t)
    CONVERT(COMPONENT_I32, int32_t)
    CONVERT(COMPONENT_U32, uint32_t)
#undef CONVERT
    if (a->component_type == COMPONENT_FLOAT)
        EACH_COMPONENT(a, float, to[i * width + c] = value)
}

VECTOR_CLONES bool gltf_all_finite(const float *values, size_t count) {
    uint32_t largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, float_bits(values[i]) & 0x7fffffffu);
    return largest < float_bits(INFINITY);
}

const float *gltf_floats(gltf *g, gltf_accessor *source, uint32_t least, uint32_t most) {
    if (!source || g->failed || !check_components(g, source, least, most))
        return NULL;
    if (source->floats && source->float_components == most)
        return source->floats;
    size_t count = (size_t)source->count * most;
    const float *values = (const void *)source->data;
    if (source->component_type != COMPONENT_FLOAT || source->components != most || !is_packed(source)) {
        float *converted = GLTF_NEW(g, float, count);
        if (!converted)
            return NULL;
        convert_to_floats(source, most, converted);
        values = converted;
    }
    if (source->component_type == COMPONENT_FLOAT && !gltf_all_finite(values, count)) {
        size_t first = 0;
        while (isfinite(values[first]))
            first++;
        gltf_refuse(g, source->json, NULL, "element %zu is %s", first / most,
                    isnan(values[first]) ? "NaN" : "infinite");
        return NULL;
    }
    source->float_components = most;
    return source->floats = values;
}

VECTOR_CLONES static void widen(const gltf_accessor *a, uint32_t *restrict to) {
    size_t count = (size_t)a->count * a->components;
    if (a->component_type == COMPONENT_U16 && is_packed(a)) { /* most indices */
        const uint16_t *from = (const void *)a->data;
        for (size_t i = 0; i < count; i++)
            to[i] = from[i];
    } else if (a->component_type == COMPONENT_U16) {
        EACH_COMPONENT(a, uint16_t, to[i * a->components + c] = value)
    } else if (a->component_type == COMPONENT_U8) {
        EACH_COMPONENT(a, uint8_t, to[i * a->components + c] = value)
    } else {
        EACH_COMPONENT(a, uint32_t, to[i * a->components + c] = value)
    }
}

VECTOR_CLONES static uint32_t largest_of(const uint32_t *values, size_t count) {
    uint32_t largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, values[i]);
    return largest;
}

const uint32_t *gltf_integers(gltf *g, gltf_accessor *source, uint32_t components) {
    if (!source || g->failed || !check_components(g, source, components, components))
        return NULL;
    if (source->integers)
        return source->integers;
    if (!is_unsigned(source->component_type)) {
        gltf_refuse(g, source->json, "componentType", "expected unsigned integers for this use");
        return NULL;
    }
    size_t count = (size_t)source->count * components;
    const uint32_t *values = (const void *)source->data;
    if (source->component_type != COMPONENT_U32 || !is_packed(source)) {
        uint32_t *widened = GLTF_NEW(g, uint32_t, count);
        if (!widened)
            return NULL;
        widen(source, widened);
        values = widened;
    }
    source->largest_integer = largest_of(values, count);
    return source->integers = values;
}
