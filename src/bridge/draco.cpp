#include <draco/compression/decode.h>

#include "bridge/draco.h"

namespace {

uint32_t gltf_component_type(draco::DataType type) {
    const draco::DataType in_gltf_order[] = {draco::DT_INT8,  draco::DT_UINT8,  draco::DT_INT16,  draco::DT_UINT16,
                                             draco::DT_INT32, draco::DT_UINT32, draco::DT_FLOAT32};
    for (uint32_t i = 0; i < COUNT_OF(in_gltf_order); i++)
        if (in_gltf_order[i] == type)
            return 5120 + i;
    return 0;
}

bool copy_attribute(arena *memory, const draco::PointAttribute &from, uint32_t count, draco_attribute *to,
                    kiln_error *err) {
    const uint32_t stride = from.num_components() * std::max(draco::DataTypeLength(from.data_type()), 0);
    auto *values = static_cast<uint8_t *>(arena_alloc(memory, count, stride, err));
    if (!values)
        return false;
    const size_t stored = from.buffer() && stride ? from.buffer()->data_size() / stride : 0;
    if (from.byte_stride() != stride || (!from.is_mapping_identity() && from.indices_map_size() < count))
        return fail(err, KILN_BAD_INPUT, "an attribute does not cover the vertices");
    for (uint32_t i = 0; i < count; i++) {
        const draco::AttributeValueIndex place = from.mapped_index(draco::PointIndex(i));
        if (place.value() >= stored)
            return fail(err, KILN_BAD_INPUT, "an attribute does not cover the vertices");
        std::memcpy(values + size_t(i) * stride, from.GetAddress(place), stride);
    }
    *to = {from.unique_id(), from.num_components(), gltf_component_type(from.data_type()), stride, values};
    return true;
}

bool copy_mesh(arena *memory, const draco::Mesh &from, draco_mesh *to, kiln_error *err) {
    uint32_t *indices = ARENA_NEW(memory, uint32_t, size_t(from.num_faces()) * 3, err);
    draco_attribute *attributes = indices ? ARENA_NEW(memory, draco_attribute, from.num_attributes(), err) : nullptr;
    if (!attributes)
        return false;
    for (size_t i = 0; i < size_t(from.num_faces()) * 3; i++)
        indices[i] = from.face(draco::FaceIndex(i / 3))[i % 3].value();
    for (int i = 0; i < from.num_attributes(); i++)
        if (!copy_attribute(memory, *from.attribute(i), from.num_points(), &attributes[i], err))
            return false;
    *to = {from.num_points(), from.num_faces(), uint32_t(from.num_attributes()), indices, attributes};
    return true;
}

} // namespace

bool draco_decode(arena *memory, byte_span bytes, draco_mesh *decoded, kiln_error *err) {
    try {
        draco::DecoderBuffer buffer;
        buffer.Init(reinterpret_cast<const char *>(bytes.data), bytes.size);
        const auto result = draco::Decoder().DecodeMeshFromBuffer(&buffer);
        return result.ok() ? copy_mesh(memory, *result.value(), decoded, err)
                           : fail(err, KILN_BAD_INPUT, "%s", result.status().error_msg());
    } catch (const std::exception &fault) {
        return fail(err, KILN_BAD_INPUT, "%s", fault.what());
    }
}
