/* Godot multiplies diffuse light by the albedo alone, so lightmaps and harmonics are over pi. */
#include "export/engines/godot_mesh.h"
#include "export/engines/lightmap.h"
#include "export/engines/reflection.h"
#include "export/engines/texels.h"
#include "export/engines/volume.h"

/* A directional lightmap has a layer for the constant term, and then for the slopes along y, z and x. */
enum { DIRECTIONAL_LAYERS = 4 };
/* A slope is stored as a share of the constant term, and may be at most this many times it. */
#define STEEPEST_SLOPE 4.0f

extern const char godot_loader[];

typedef struct godot_color {
    vec3 rgb;
    float alpha;
} godot_color;

static bool add_array(export_writer *w, const char *role, const void *elements, size_t count, size_t size) {
    return export_add(w, role, "bin", (byte_span){elements, count * size});
}

static bool volume_at_hour(export_writer *w, void *context) {
    const godot_mesh *lattice = context;
    filled_volume v;
    godot_color *colors = ARENA_NEW(w->memory, godot_color, HARMONICS * lattice->point_count, w->err), *next = colors;
    if (!colors || !volume_fill(w, &v))
        return false;
    for (uint32_t z = 0; z < lattice->dims[2]; z++)
        for (uint32_t y = 0; y < lattice->dims[1]; y++)
            for (uint32_t x = 0; x < lattice->dims[0]; x++) {
                const vec3 *harmonics = v.harmonics[probe_index(v.dims, x % v.dims[0], y % v.dims[1], z % v.dims[2])];
                for (int k = 0; k < HARMONICS; k++)
                    *next++ = (godot_color){v3_scale(harmonics[k], 1 / PI_F), 1};
            }
    return add_array(w, "sh", colors, HARMONICS * lattice->point_count, sizeof *colors);
}

static bool export_volume(export_writer *w) {
    const kiln_probe_grid *grid = &w->from->probes->grid;
    if (grid->count > GODOT_MOST_PROBES)
        return fail_in(w->err, w->from->folder, "has %u probes, and the limit for Godot is %d; widen its spacing",
                       grid->count, GODOT_MOST_PROBES);
    godot_mesh lattice;
    if (!volume_require_harmonics(w) || !godot_mesh_build(w->memory, grid, &lattice, w->err))
        return false;
    vec3 low = lattice.points[0], high = lattice.points[lattice.point_count - 1];
    return export_set_box(w, v3_mix(low, high, 0.5f), v3_sub(high, low)) &&
           add_array(w, "points", lattice.points, lattice.point_count, sizeof *lattice.points) &&
           add_array(w, "tetrahedra", lattice.tetrahedra, lattice.tetrahedron_count, sizeof *lattice.tetrahedra) &&
           add_array(w, "bsp", lattice.planes, lattice.plane_count, sizeof *lattice.planes) &&
           export_each_hour(w, volume_at_hour, &lattice);
}

/* A sky's panorama begins at -Z. */
static bool reflection_at_hour(export_writer *w, const reflection_view *view, void *context) {
    (void)context;
    image_pixels panorama;
    if (!reflection_panorama(w, view, 0.25f, &panorama))
        return false;
    ktx2_image ktx = plain_texture(TEXEL_RGBA16F, panorama.samples, panorama.width, panorama.height, 0);
    return export_add_ktx2(w, "panorama", &ktx);
}

static bool export_reflection(export_writer *w) { return reflection_export(w, reflection_at_hour, NULL); }

/* One colour of one texel. A slope that is too steep is flattened about `irradiance`, the smooth normal's value. */
static void pack_directional(const uint16_t *texel, float irradiance, float layers[DIRECTIONAL_LAYERS]) {
    vec3 slope = texel_rgb(texel);
    float constant = half_to_float(texel[3]), steepest = v3_largest(v3_abs(slope));
    if (steepest > STEEPEST_SLOPE * constant) {
        float kept = saturate(STEEPEST_SLOPE * irradiance / (steepest + STEEPEST_SLOPE * (irradiance - constant)));
        slope = v3_scale(slope, kept);
        constant = mixf(irradiance, constant, kept);
    }
    layers[0] = maxf(constant, 0) / PI_F;
    for (uint32_t i = 1; i < DIRECTIONAL_LAYERS; i++)
        layers[i] = constant > 0 ? saturate(0.5f + v3_axis(slope, i % 3) / (2 * STEEPEST_SLOPE * constant)) : 0.5f;
}

static bool fill_directional(export_writer *w, const uint16_t *irradiance, uint16_t *texels) {
    size_t count = lightmap_texel_count(w);
    const uint16_t *colours[3];
    for (uint32_t colour = 0; colour < 3; colour++)
        if (!(colours[colour] = lightmap_directional(w, colour)))
            return false;
#pragma omp parallel for
    for (size_t i = 0; i < count; i++) {
        float packed[3][DIRECTIONAL_LAYERS];
        for (uint32_t colour = 0; colour < 3; colour++)
            pack_directional(colours[colour] + 4 * i, half_to_float(irradiance[4 * i + colour]), packed[colour]);
        for (size_t layer = 0; layer < DIRECTIONAL_LAYERS; layer++)
            texel_store(texels + 4 * (layer * count + i), v3(packed[0][layer], packed[1][layer], packed[2][layer]), 1);
    }
    return true;
}

static void fill_plain(const uint16_t *irradiance, size_t count, uint16_t *texels) {
#pragma omp parallel for
    for (size_t i = 0; i < count; i++)
        texel_store(texels + 4 * i, v3_scale(texel_rgb(irradiance + 4 * i), 1 / PI_F), 1);
}

/* Godot reads only 2D KTX2 files, so each layer has its own. */
static bool lightmap_page(export_writer *w, void *context) {
    (void)context;
    const kiln_lightmap *map = w->from->lightmap;
    uint32_t layers = map->directional ? DIRECTIONAL_LAYERS : 1, page = w->page;
    size_t count = lightmap_texel_count(w);
    const uint16_t *irradiance = lightmap_irradiance(w);
    uint16_t *texels = ARENA_NEW(w->memory, uint16_t, 4 * count * layers, w->err);
    bool ok = irradiance && texels && (!map->directional || fill_directional(w, irradiance, texels));
    if (ok && !map->directional)
        fill_plain(irradiance, count, texels);
    for (uint32_t layer = 0; ok && layer < layers; layer++) {
        ktx2_image ktx = plain_texture(TEXEL_RGBA16F, texels + 4 * count * layer, map->size, map->size, 0);
        w->page = page * layers + layer;
        ok = export_add_ktx2(w, "layer", &ktx);
    }
    w->page = page;
    return ok;
}

static bool export_lightmap(export_writer *w) {
    return export_set(w, "directional", json_boolean(w->from->lightmap->directional)) &&
           lightmap_export(w, lightmap_page, NULL);
}

static bool add_loader(export_writer *w, json_t *root) {
    (void)root;
    return export_add_text(w, "kiln.gd", godot_loader);
}

const export_target godot_target = {
    "godot",
    {[BAKED_PROBES] = export_volume, [BAKED_REFLECTION] = export_reflection, [BAKED_LIGHTMAP] = export_lightmap},
    .model = {.blends_glass = true},
    .start = "kiln.gd",
    .finish = add_loader};
