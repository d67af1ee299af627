/* texture() and environment() on image files. */
#include "renderman/lanes.h"
#include "renderman/shade/texture_map.h"

#define MAP_OPTIONS "blur sblur tblur width swidth twidth fill filter samples lerp"

typedef struct map_call {
    const texture_map *map;
    uint32_t first_channel;
    float fill;
    const sl_register *blur[2], *width[2];
} map_call;

static bool read_call(const sl_call *call, const char *name, uint32_t first_option, const char *known, map_call *c) {
    static const char *const axis_names[2][2] = {{"sblur", "swidth"}, {"tblur", "twidth"}};
    const sl_operand *named = sl_argument(call, 0);
    float channel = named->has_channel ? sl_at(call->slots[named->slots[1]], sl_first_active(call)) : 0;
    *c = (map_call){.first_channel = (uint32_t)clampf(channel, 0, 4)};
    call->machine->work += call->machine->count;
    bool ok = sl_check_options(call, first_option, known) && sl_option_float(call, first_option, "fill", &c->fill);
    for (int axis = 0; ok && axis < 2; axis++)
        ok = sl_option_register(call, first_option, "blur", &c->blur[axis]) &&
             sl_option_register(call, first_option, "width", &c->width[axis]) &&
             sl_option_register(call, first_option, axis_names[axis][0], &c->blur[axis]) &&
             sl_option_register(call, first_option, axis_names[axis][1], &c->width[axis]);
    return ok && (c->map = texture_map_open(call, name));
}

/* A grey file gives its grey to all three of a colour; a channel that the file lacks is the fill. */
static void return_texel(const sl_call *call, const map_call *c, uint32_t point, const float rgba[4]) {
    uint32_t width = sl_width(call->site->result.type), channels = c->map->channels;
    for (uint32_t part = 0; part < width; part++) {
        uint32_t channel = c->first_channel + (channels < 3 && c->first_channel == 0 ? 0 : part);
        bool is_alpha = channels % 2 == 0 && (channel == channels - 1 || channel == 3);
        sl_set_varying(sl_result(call, part))[point] = is_alpha             ? rgba[3]
                                                       : channel < channels ? rgba[channel]
                                                                            : c->fill;
    }
}

static float filter_size(const map_call *c, int axis, uint32_t point, float footprint) {
    return footprint * sl_at_or(c->width[axis], point, 1) + sl_at_or(c->blur[axis], point, 0);
}

/* One coordinate and its footprint: from its differences, or from the four corners that the call gives. */
static void find_coordinate(const sl_call *call, uint32_t given, int axis, float *at, float *footprint) {
    const sl_machine *m = call->machine;
    const sl_register *own = given ? sl_part(call, sl_argument(call, 1 + (uint32_t)axis), 0) : m->globals[G_S + axis];
    sl_difference(m, own, 0, at);
    sl_difference(m, own, 1, footprint);
    for (uint32_t point = 0; point < m->count; point++) {
        float low = sl_at(own, point), high = low;
        for (uint32_t corner = 2; corner < given; corner += 2) {
            float other = sl_at(sl_part(call, sl_argument(call, 1 + corner + (uint32_t)axis), 0), point);
            low = minf(other, low), high = maxf(other, high);
        }
        footprint[point] = given > 2 ? high - low : maxf(fabsf(at[point]), fabsf(footprint[point]));
        at[point] = (low + high) / 2;
    }
}

bool native_texture(const sl_call *call) {
    uint32_t given = 0;
    while (1 + given < call->site->argument_count && sl_argument(call, 1 + given)->type == SL_FLOAT)
        given++;
    if (given != 0 && given != 2 && given != 8)
        return fail(call->machine->err, KILN_BAD_INPUT,
                    "texture() takes no coordinates, s and t, or four pairs of them");
    const char *name = sl_text(call, sl_argument(call, 0));
    map_call c;
    if (!name || !read_call(call, name, 1 + given, MAP_OPTIONS, &c))
        return false;
    float at[2][SL_MOST_POINTS], footprint[2][SL_MOST_POINTS];
    for (int axis = 0; axis < 2; axis++)
        find_coordinate(call, given, axis, at[axis], footprint[axis]);
    for (uint32_t point = 0; point < call->machine->count; point++) {
        float rgba[4];
        vec2 size = v2(filter_size(&c, 0, point, footprint[0][point]), filter_size(&c, 1, point, footprint[1][point]));
        texture_map_sample(c.map, v2(at[0][point], at[1][point]), size, rgba);
        return_texel(call, &c, point, rgba);
    }
    return true;
}

bool native_environment_map(const sl_call *call, const char *name) {
    const sl_machine *m = call->machine;
    map_call c;
    if (!read_call(call, name, 2, MAP_OPTIONS " samplecone bias maxdist label", &c))
        return false;
    float steps[6][SL_MOST_POINTS];
    for (uint32_t i = 0; i < 6; i++)
        sl_difference(m, sl_part(call, sl_argument(call, 1), i % 3), (int)i / 3, steps[i]);
    sl_triple directions = sl_triple_of(call, sl_argument(call, 1));
    for (uint32_t i = 0; i < m->count; i++) {
        vec3 direction = sl_triple_at(directions, i);
        float step = maxf(v3_length(v3(steps[0][i], steps[1][i], steps[2][i])),
                          v3_length(v3(steps[3][i], steps[4][i], steps[5][i])));
        float rgba[4], angle = step / v3_length(direction) * sl_at_or(c.width[0], i, 1) + 2 * sl_at_or(c.blur[0], i, 0);
        texture_map_toward(c.map, direction, angle, rgba);
        return_texel(call, &c, i, rgba);
    }
    return true;
}
