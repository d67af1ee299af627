/* three.js takes irradiance and radiance as they are. */
#include "base/clipping.h"
#include "export/engines/lightmap.h"
#include "export/engines/reflection.h"
#include "export/engines/volume.h"

#include "base/half.h"

/* A probe's 27 numbers lie four to a texel, in seven blocks of slices. */
enum { BLOCKS = 7 };

extern const char three_loader[];

static bool volume_at_hour(export_writer *w, void *context) {
    (void)context;
    filled_volume v;
    if (!volume_fill(w, &v))
        return false;
    size_t count = w->from->probes->grid.count;
    uint16_t *texels = ARENA_NEW(w->memory, uint16_t, 4 * count * BLOCKS, w->err);
    if (!texels)
        return false;
#pragma omp parallel for
    for (size_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < 3 * HARMONICS; k++)
            texels[4 * (k / 4 * count + i) + k % 4] =
                half_from_float(v3_axis(dimmed_to(v.harmonics[i][k / 3], HALF_MAX), k % 3));
    ktx2_image ktx = plain_texture(TEXEL_RGBA16F, texels, v.dims[0], v.dims[1], v.dims[2] * BLOCKS);
    return export_add_ktx2(w, "harmonics", &ktx);
}

static bool export_volume(export_writer *w) {
    const uint32_t *dims = w->from->probes->grid.dims;
    return volume_require_harmonics(w) && volume_require_fit(w, dims[0], dims[1], BLOCKS * (uint64_t)dims[2]) &&
           volume_describe(w) && export_each_hour(w, volume_at_hour, NULL);
}

/* `texels` may be the NULL of a failure. */
static bool add_image(export_writer *w, const char *role, const uint16_t *texels, uint32_t width, uint32_t height) {
    ktx2_image ktx = plain_texture(TEXEL_RGBA16F, texels, width, height, 0);
    return texels && export_add_ktx2(w, role, &ktx);
}

static bool reflection_at_hour(export_writer *w, const reflection_view *view, void *context) {
    (void)context;
    image_pixels panorama;
    return reflection_panorama(w, view, 0.5f, &panorama) &&
           add_image(w, "panorama", panorama.samples, panorama.width, panorama.height);
}

static bool export_reflection(export_writer *w) { return reflection_export(w, reflection_at_hour, NULL); }

static bool add_page(export_writer *w, const char *role, const uint16_t *texels) {
    return add_image(w, role, texels, w->from->lightmap->size, w->from->lightmap->size);
}

static bool lightmap_page(export_writer *w, void *context) {
    (void)context;
    return add_page(w, "page", lightmap_irradiance(w)) && lightmap_each_directional(w, add_page);
}

static bool export_lightmap(export_writer *w) { return lightmap_export(w, lightmap_page, NULL); }

static bool add_loader(export_writer *w, json_t *root) {
    (void)root;
    return export_add_text(w, "kiln.js", three_loader);
}

const export_target three_target = {
    "three",
    {[BAKED_PROBES] = export_volume, [BAKED_REFLECTION] = export_reflection, [BAKED_LIGHTMAP] = export_lightmap},
    .model = {.keeps_texture_transforms = true, .has_four_uv_sets = true},
    .start = "kiln.js",
    .finish = add_loader};
