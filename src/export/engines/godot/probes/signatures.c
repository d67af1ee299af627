#include "export/engines/godot/probes/signatures.h"

#include "export/engines/adaptive/cubes.h"
#include "export/engines/adaptive/light.h"

static const float FAINT_LIGHT = 0.02f; /* errors in fainter light count less */
static const float MATCHING_ERROR = 0.15f;

typedef struct signing {
    const kiln_probes *volume;
    signatures *s;
    uint32_t anchor_lanes, light_lanes;
} signing;

static void add_layer(const signing *g, uint32_t probe, uint32_t layer, vec3 mean, vec3 slope) {
    float *lanes = g->s->lanes + (size_t)probe * g->s->lane_count, *groups = lanes + FIRST_GROUP_LANE;
    v3_store(v3_add(v3_from(lanes), slope), lanes);
    v3_store(v3_add(v3_from(lanes + SLOPE_LANES), mean), lanes + SLOPE_LANES);
    uint32_t anchors = g->volume->anchor_count;
    if (layer < anchors && g->anchor_lanes)
        groups[layer * g->anchor_lanes / anchors] += luminance(mean);
    if (layer < anchors)
        return;
    /* Where lights must share lanes, each gets two, and few get the same two. */
    uint32_t light = layer - anchors, count = g->light_lanes;
    groups[g->anchor_lanes + light % count] += luminance(mean);
    groups[g->anchor_lanes + (light + light / count) % count] += luminance(mean);
}

static void add_lobes(const signing *g, uint32_t probe, uint32_t layer, const kiln_probe_lobes *lobes) {
    vec3 mean = {0}, slope = {0};
    for (uint32_t side = 0; side < SIDES; side++) {
        mean = v3_madd(mean, v3_from(lobes->rgb[side]), 1.0f / SIDES);
        slope = v3_madd(slope, side_direction(side), luminance(v3_from(lobes->rgb[side])) / 2);
    }
    add_layer(g, probe, layer, mean, slope);
}

static void add_grid(const signing *g) {
    const kiln_probes *v = g->volume;
    for (uint32_t anchor = 0; anchor < v->anchor_count; anchor++)
        for (uint32_t probe = 0; probe < v->grid.count; probe++)
            add_lobes(g, probe, anchor, &v->lobes[(size_t)anchor * v->grid.count + probe]);
    for (uint32_t light = 0; light < v->light_count; light++)
        for (uint32_t i = 0; i < v->lights[light].block_count; i++)
            add_lobes(g, v->lights[light].blocks[i], v->anchor_count + light, &v->lights[light].lobes[i]);
}

static void add_packed(const signing *g, uint32_t probe, uint32_t layer, const kiln_packed_probe *packed) {
    irradiance_terms light = probe_unpack(packed);
    const lanes4 *t = light.terms;
    add_layer(g, probe, layer, rgb_of(t[0]),
              v3(luminance(rgb_of(t[3])), luminance(rgb_of(t[1])), luminance(rgb_of(t[2]))));
}

static void add_tree(const signing *g) {
    const kiln_probes *v = g->volume;
    uint32_t number = 0;
    for (const kiln_probe_cell *cell = v->tree->cells; cell < v->tree->cells + v->tree->cell_count; cell++)
        for (uint32_t probe = 0; probe < cell->probe_count; probe++, number++) {
            for (uint32_t anchor = 0; anchor < v->anchor_count; anchor++)
                add_packed(g, number, anchor, probe_layer(v, cell, probe, anchor));
            if (cell->entries)
                for (uint32_t i = cell->starts[probe]; i < cell->starts[probe + 1]; i++)
                    add_packed(g, number, v->anchor_count + packed_light(&cell->entries[i]), &cell->entries[i]);
        }
}

/* The typical value is found by square roots, which a few probes beside a lamp do not sway. */
static void normalize(signatures *s, size_t count, uint32_t first_lane, uint32_t end_lane) {
    double roots = 0, lit = 0;
    for (float *lanes = s->lanes; lanes < s->lanes + count * s->lane_count; lanes += s->lane_count)
        for (uint32_t lane = MAX(first_lane, SLOPE_LANES); lane < end_lane; lane++)
            if (lanes[lane] > 0)
                roots += sqrtf(lanes[lane]), lit++;
    float scale = lit ? (float)((lit / roots) * (lit / roots)) : 1;
    for (float *lanes = s->lanes; lanes < s->lanes + count * s->lane_count; lanes += s->lane_count)
        for (uint32_t lane = first_lane; lane < end_lane; lane++)
            lanes[lane] *= scale;
}

bool signatures_of(const kiln_probes *volume, arena *memory, signatures *s, kiln_error *err) {
    signing g = {volume, s, layer_count_of(volume) > 1 ? MIN(volume->anchor_count, MOST_ANCHOR_LANES) : 0,
                 MIN(volume->light_count, MOST_LIGHT_LANES)};
    size_t count = probe_count_of(volume);
    s->lane_count = FIRST_GROUP_LANE + g.anchor_lanes + g.light_lanes;
    if (!(s->lanes = ARENA_NEW(memory, float, count * s->lane_count, err)))
        return false;
    (volume->tree ? add_tree : add_grid)(&g);
    normalize(s, count, 0, FIRST_GROUP_LANE);
    for (uint32_t lane = FIRST_GROUP_LANE; lane < s->lane_count; lane++)
        normalize(s, count, lane, lane + 1);
    return true;
}

float signature_error(const signatures *s, const float *given, const float *own) {
    float worst = 0;
    for (uint32_t lane = SLOPE_LANES; lane < s->lane_count; lane++)
        worst = maxf(fabsf(given[lane] - own[lane]) / ((given[lane] + own[lane]) / 2 + FAINT_LIGHT), worst);
    float brightness = luminance(v3_mix(v3_from(given + SLOPE_LANES), v3_from(own + SLOPE_LANES), 0.5f));
    float turn = v3_length(v3_sub(v3_from(given), v3_from(own))) / (2 * brightness + FAINT_LIGHT);
    return maxf(worst, turn);
}

bool signatures_match(const signatures *s, uint32_t probe, uint32_t other) {
    return signature_error(s, signature(s, probe), signature(s, other)) < MATCHING_ERROR;
}

bool signatures_clash(const signatures *s, uint32_t probe, uint32_t other) {
    const float *a = signature(s, probe), *b = signature(s, other);
    for (uint32_t lane = SLOPE_LANES; lane < s->lane_count; lane++)
        if (is_leak(a[lane], b[lane]) || is_leak(b[lane], a[lane]))
            return true;
    return false;
}
