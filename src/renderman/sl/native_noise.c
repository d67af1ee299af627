/* Gradient noise, cell noise and random numbers, all from hashed integers. */
#include "renderman/lanes.h"
#include "renderman/sl/native.h"

enum { AXES = 4 };

/* One block of points: where each lies in its cell, and hashes of the cell's two sides. */
typedef struct lattice_block {
    float inside[AXES][SL_BLOCK];
    uint32_t sides[AXES][2][SL_BLOCK];
} lattice_block;

static inline uint32_t hash_side(float cell, float period, uint32_t axis) {
    cell = period >= 1 ? cell - period * lane_floor(cell / period) : cell;
    return scramble(float_bits(cell + 0.0f) + (axis + 1) * 0x632be5abu); /* adding zero makes -0 the same cell as 0 */
}

/* The arguments' floats are the coordinates, followed by as many periods if it repeats. */
static uint32_t list_coordinates(const sl_call *call, const sl_register **floats) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < call->site->argument_count; i++)
        for (uint32_t part = 0; part < sl_width(sl_argument(call, i)->type); part++)
            floats[count++] = sl_part(call, sl_argument(call, i), part);
    return count;
}

static inline void locate(const sl_register *const *floats, uint32_t axes, bool repeats, uint32_t first,
                          lattice_block *block) {
    static const float never[SL_BLOCK];
    for (uint32_t axis = 0; axis < axes; axis++) {
        const float *at = floats[axis]->lanes + (first & floats[axis]->varying);
        const float *periods = repeats ? floats[axes + axis]->lanes + (first & floats[axes + axis]->varying) : never;
        EACH_LANE
        for (int k = 0; k < SL_BLOCK; k++) {
            float cell = lane_floor(at[k]), period = lane_floor(periods[k] + 0.5f);
            block->inside[axis][k] = at[k] - cell;
            block->sides[axis][0][k] = hash_side(cell, period, axis);
            block->sides[axis][1][k] = hash_side(cell + 1, period, axis);
        }
    }
}

static inline void hash_corner(const lattice_block *block, uint32_t axes, uint32_t corner, uint32_t part,
                               uint32_t *hashes) {
    for (int k = 0; k < SL_BLOCK; k++)
        hashes[k] = part * 0x9e3779b9u;
    for (uint32_t axis = 0; axis < axes; axis++)
        for (int k = 0; k < SL_BLOCK; k++)
            hashes[k] += block->sides[axis][corner >> axis & 1][k];
    for (int k = 0; k < SL_BLOCK; k++)
        hashes[k] = scramble(hashes[k]);
}

/* Each byte of a corner's hash is one coordinate of its gradient. */
static inline void gradient_noise(const lattice_block *block, uint32_t axes, uint32_t part, float *out) {
    static const float gains[AXES] = {1, 0.75f, 0.72f, 0.7f};
    float sum[SL_BLOCK] = {0};
    for (uint32_t corner = 0; corner < 1u << axes; corner++) {
        uint32_t hashes[SL_BLOCK];
        float slope[SL_BLOCK] = {0}, weight[SL_BLOCK];
        hash_corner(block, axes, corner, part, hashes);
        for (int k = 0; k < SL_BLOCK; k++)
            weight[k] = 1;
        for (uint32_t axis = 0; axis < axes; axis++) {
            float side = (float)(corner >> axis & 1);
            EACH_LANE
            for (int k = 0; k < SL_BLOCK; k++) {
                float offset = block->inside[axis][k] - side, near = 1 - fabsf(offset);
                slope[k] += offset * ((float)(int32_t)(hashes[k] >> 8 * axis & 255) * (1 / 127.5f) - 1);
                weight[k] *= near * near * near * (10 + near * (6 * near - 15));
            }
        }
        for (int k = 0; k < SL_BLOCK; k++)
            sum[k] += weight[k] * slope[k];
    }
    for (int k = 0; k < SL_BLOCK; k++)
        out[k] = saturate(0.5f + gains[axes - 1] * sum[k]);
}

VECTOR_CLONES static bool lattice(const sl_call *call, bool smooth, bool repeats) {
    const sl_register *floats[2 * AXES];
    uint32_t axes = list_coordinates(call, floats) >> repeats, varying = sl_all_uniform(call) ? 0 : ~0u;
    call->machine->work += (call->machine->count & varying) / 2;
    for (uint32_t first = 0; first < (varying ? call->machine->count : 1); first += SL_BLOCK) {
        lattice_block block;
        locate(floats, axes, repeats, first, &block);
        for (uint32_t part = 0; part < sl_width(call->site->result.type); part++) {
            sl_register *out = sl_result(call, part);
            uint32_t hashes[SL_BLOCK];
            out->varying = varying;
            if (smooth) {
                gradient_noise(&block, axes, part, out->lanes + first);
                continue;
            }
            hash_corner(&block, axes, 0, part, hashes);
            for (uint32_t k = 0; k < SL_BLOCK; k++)
                out->lanes[first + k] = unit_from_bits(hashes[k]);
        }
    }
    return true;
}

static bool noise(const sl_call *call) { return lattice(call, true, false); }
static bool periodic_noise(const sl_call *call) { return lattice(call, true, true); }
static bool cell_noise(const sl_call *call) { return lattice(call, false, false); }

static bool random_numbers(const sl_call *call) {
    sl_machine *m = call->machine;
    for (uint32_t part = 0; part < sl_width(call->site->result.type); part++) {
        float *out = sl_set_varying(sl_result(call, part));
        uint32_t stream = scramble(m->seed + scramble(++m->draws));
        for (uint32_t i = 0; i < m->count; i++)
            out[i] = unit_from_bits(scramble(stream + scramble(i)));
    }
    return true;
}

const sl_native sl_noise_natives[] = {
    {"noise", noise}, {"pnoise", periodic_noise}, {"cellnoise", cell_noise}, {"random", random_numbers, SL_VARIES}, {0},
};
