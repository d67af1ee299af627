#include "renderman/cloud/format.h"

enum { MAGIC = 123456789, POINTER_BYTES = 8 };

typedef struct stored_channel {
    char name[64];
    uint32_t floats, offset;
    uint64_t fill_address;
    uint32_t type, padding;
} stored_channel;
_Static_assert(sizeof(stored_channel) == 88, "the size in the file");

static const char *kind_name(bool is_brickmap) { return is_brickmap ? "BrickMap" : "PointCloud"; }

const kiln_cloud_channel *layout_find(const cloud_layout *layout, const char *name) {
    for (uint32_t i = 0; i < layout->channel_count; i++)
        if (strcmp(layout->channels[i].name, name) == 0)
            return &layout->channels[i];
    return NULL;
}

bool layout_add(cloud_layout *layout, const char *name, kiln_channel_type type, uint32_t floats, kiln_error *err) {
    size_t length = strnlen(name, sizeof layout->channels->name);
    if (length == 0 || length == sizeof layout->channels->name)
        return fail(err, KILN_BAD_INPUT, "a channel's name must have 1 to 63 bytes");
    if (layout->channel_count == KILN_CLOUD_MOST_CHANNELS)
        return fail(err, KILN_BAD_INPUT, "a cloud holds at most %d channels", KILN_CLOUD_MOST_CHANNELS);
    if (layout_find(layout, name))
        return fail(err, KILN_BAD_INPUT, "the channel \"%s\" is listed twice", name);
    if ((uint32_t)type > KILN_CHANNEL_MATRIX)
        return fail(err, KILN_BAD_INPUT, "the channel \"%s\" has the unknown type %u", name, (uint32_t)type);
    if (floats == 0 || floats > CLOUD_MOST_VALUES - layout->value_count)
        return fail(err, KILN_BAD_INPUT, "the channel \"%s\" has %u floats; a point holds 1 to %d in all", name, floats,
                    CLOUD_MOST_VALUES);
    kiln_cloud_channel *channel = &layout->channels[layout->channel_count++];
    *channel = (kiln_cloud_channel){.type = type, .floats = floats, .offset = layout->value_count};
    memcpy(channel->name, name, length);
    layout->value_count += floats;
    return true;
}

void reader_take(byte_reader *from, void *into, size_t size) {
    from->short_of_data |= size > (size_t)(from->end - from->at);
    if (into && from->short_of_data)
        memset(into, 0, size);
    else if (into)
        memcpy(into, from->at, size);
    from->at = from->short_of_data ? from->end : from->at + size;
}

uint32_t reader_u32(byte_reader *from) {
    uint32_t value;
    reader_take(from, &value, sizeof value);
    return value;
}

bool header_read(byte_reader *from, const char *path, bool *is_brickmap, kiln_error *err) {
    struct {
        uint32_t magic, major, minor, patch, pointer_bytes, name_length;
    } header;
    reader_take(from, &header, sizeof header);
    if (header.magic == __builtin_bswap32(MAGIC))
        return fail_in(err, path, "the file is from a machine with the other byte order; bake it again");
    if (header.magic != MAGIC)
        return fail_in(err, path, "not a point cloud or brickmap in Pixie's format");
    if (header.major != 2 || header.minor != 2)
        return fail_in(err, path, "the file is from Pixie %u.%u; only version 2.2 is read", header.major, header.minor);
    if (header.pointer_bytes != POINTER_BYTES)
        return fail_in(err, path, "the file is not from a 64-bit program; bake it again");
    *is_brickmap = header.name_length == strlen(kind_name(true));
    char name[16];
    size_t length = strlen(kind_name(*is_brickmap));
    reader_take(from, name, length + 1);
    if (header.name_length != length || memcmp(name, kind_name(*is_brickmap), length) != 0)
        return fail_in(err, path, "the file holds neither a point cloud nor a brickmap");
    return true;
}

static bool has_header(byte_span contents, bool of_brickmap) {
    bool is_brickmap = false;
    return header_read(&(byte_reader){contents.data, contents.data + contents.size}, NULL, &is_brickmap, NULL) &&
           is_brickmap == of_brickmap;
}

static bool holds_cloud(byte_span contents) { return has_header(contents, false); }
static bool holds_brickmap(byte_span contents) { return has_header(contents, true); }

const file_kind CLOUD_FILE = {"a point cloud", holds_cloud}, BRICKMAP_FILE = {"a brickmap", holds_brickmap};

size_t header_size(bool is_brickmap) { return 24 + strlen(kind_name(is_brickmap)) + 1; }

uint8_t *header_write(uint8_t *at, bool is_brickmap) {
    const char *name = kind_name(is_brickmap);
    const uint32_t words[] = {MAGIC, 2, 2, 6, POINTER_BYTES, (uint32_t)strlen(name)};
    return put_bytes(put_bytes(at, words, sizeof words), name, strlen(name) + 1);
}

bool layout_read(byte_reader *from, const char *path, cloud_layout *layout, kiln_error *err) {
    *layout = (cloud_layout){0};
    reader_take(from, layout->camera_to_ndc, sizeof layout->camera_to_ndc);
    uint32_t count = reader_u32(from);
    for (uint32_t i = 0; i < count; i++) {
        stored_channel stored;
        reader_take(from, &stored, sizeof stored);
        if (from->short_of_data)
            break;
        if (stored.offset != layout->value_count)
            return fail_in(err, path, "the file is damaged: channel %u is out of place", i + 1);
        if (!layout_add(layout, stored.name, (kiln_channel_type)stored.type, stored.floats, err))
            return error_locate(err, (location){.file = path});
    }
    return !from->short_of_data || fail_in(err, path, "the file is cut off in its list of channels");
}

size_t layout_size(const cloud_layout *layout) {
    return sizeof layout->camera_to_ndc + 4 + layout->channel_count * sizeof(stored_channel);
}

uint8_t *layout_write(uint8_t *at, const cloud_layout *layout) {
    at = put_u32(put_bytes(at, layout->camera_to_ndc, sizeof layout->camera_to_ndc), layout->channel_count);
    for (uint32_t i = 0; i < layout->channel_count; i++) {
        const kiln_cloud_channel *channel = &layout->channels[i];
        stored_channel stored = {.floats = channel->floats, .offset = channel->offset, .type = channel->type};
        memcpy(stored.name, channel->name, sizeof stored.name);
        at = put_bytes(at, &stored, sizeof stored);
    }
    return at;
}
