/* Bevy multiplies diffuse light by the albedo alone, so it takes irradiance over pi. */
#include "export/engines/bevy_model.h"
#include "export/engines/bevy_tables.h"
#include "export/engines/lightmap.h"
#include "export/engines/reflection.h"
#include "export/engines/texels.h"
#include "export/engines/volume.h"

#include "base/cube.h"
#include "base/vec3_array.h"
#include "texel/rgb9e5.h"

enum { DIFFUSE_SIDE = 16, PATCH_SIDE = 16, PATCHES = 6 * PATCH_SIDE * PATCH_SIDE };

extern const char bevy_loader[];

static uint32_t pack_irradiance(vec3 irradiance) { return rgb9e5_pack(v3_scale(irradiance, 1 / PI_F)); }

/* Axes are stacked along z, and along y the positive side comes first: so the shader has it, if not Bevy's docs. */
static bool volume_at_hour(export_writer *w, void *context) {
    (void)context;
    filled_volume v;
    uint32_t *texels = ARENA_NEW(w->memory, uint32_t, SIDES * (size_t)w->from->probes->grid.count, w->err);
    if (!texels || !volume_fill(w, &v))
        return false;
    size_t layer = (size_t)v.dims[0] * v.dims[1];
    for (uint32_t side = 0; side < SIDES; side++)
        for (uint32_t z = 0; z < v.dims[2]; z++)
            for (size_t i = 0; i < layer; i++)
                texels[(2 * (side / 2 * v.dims[2] + z) + side % 2) * layer + i] =
                    pack_irradiance(v.lobes[z * layer + i][side]);
    ktx2_image ktx = plain_texture(TEXEL_RGB9E5, texels, v.dims[0], 2 * v.dims[1], 3 * v.dims[2]);
    return export_add_ktx2(w, "voxels", &ktx);
}

static bool export_volume(export_writer *w) {
    const uint32_t *dims = w->from->probes->grid.dims;
    return volume_require_fit(w, dims[0], 2 * (uint64_t)dims[1], 3 * (uint64_t)dims[2]) && volume_describe(w) &&
           export_each_hour(w, volume_at_hour, NULL);
}

/* Bevy finds where a ray leaves the box, and reads the texel toward there from the centre of the box as a unit cube,
 * with z negated. That texel must show what the capture point saw toward that place. */
static vec3 direction_of_texel(const kiln_reflection_record *box, uint32_t texel, uint32_t side) {
    vec3 local = cube_texel_direction(texel / side / side, texel % side, texel / side % side, side);
    vec3 share = v3_madd(v3_all(0.5f), v3(local.x, local.y, -local.z), 0.5f);
    return v3_add(v3_sub(v3_from(box->min), v3_from(box->position)),
                  v3_mul(share, v3_sub(v3_from(box->max), v3_from(box->min))));
}

static bool add_specular(export_writer *w, const char *role, const reflection_view *view,
                         const kiln_reflection_record *box) {
    const kiln_reflection *baked_cube = &view->unfaded;
    ktx2_image cube = {TEXEL_RGB9E5, baked_cube->resolution, baked_cube->resolution, 0, true, baked_cube->mip_count};
    for (uint32_t level = 0; level < cube.level_count; level++) {
        uint32_t side = mip_side(cube.width, level), count = 6 * side * side;
        uint32_t *texels = ARENA_NEW(w->memory, uint32_t, count, w->err);
        if (!texels)
            return false;
        float roughness = (float)level / (float)(cube.level_count - 1);
#pragma omp parallel for if (side > PATCH_SIDE)
        for (uint32_t i = 0; i < count; i++)
            texels[i] = rgb9e5_pack(reflection_radiance(view, direction_of_texel(box, i, side), roughness));
        cube.levels[level] = texels;
    }
    return export_add_ktx2(w, role, &cube);
}

/* A square of a cube's texels: the sums of their directions and of their radiance, each times its solid angle. */
typedef struct patch {
    vec3 direction, light;
    float solid_angle;
} patch;

static void gather_patches(const reflection_view *view, patch *patches) {
    uint32_t side = view->unfaded.resolution;
    for (uint32_t i = 0; i < 6 * side * side; i++) {
        uint32_t face = i / side / side, row = i / side % side, column = i % side;
        patch *p = &patches[(face * PATCH_SIDE + row * PATCH_SIDE / side) * PATCH_SIDE + column * PATCH_SIDE / side];
        vec3 direction = cube_texel_direction(face, column, row, side);
        float length = v3_length(direction), solid_angle = 1 / (length * length * length);
        p->direction = v3_madd(p->direction, direction, solid_angle / length);
        p->light = v3_madd(p->light, texel_rgb(view->array->mips[0] + 4 * (size_t)i), solid_angle);
        p->solid_angle += solid_angle;
    }
    for (patch *p = patches; p < patches + PATCHES; p++)
        p->direction = v3_unit(p->direction);
}

/* The cosine-weighted mean of the radiance is the irradiance over pi. */
static bool add_diffuse(export_writer *w, const char *role, const patch *patches, const kiln_reflection_record *box) {
    enum { TEXELS = 6 * DIFFUSE_SIDE * DIFFUSE_SIDE };
    uint32_t *texels = ARENA_NEW(w->memory, uint32_t, TEXELS, w->err);
    if (!texels)
        return false;
#pragma omp parallel for
    for (uint32_t i = 0; i < TEXELS; i++) {
        vec3 normal = direction_of_texel(box, i, DIFFUSE_SIDE), light = {0};
        float weight = 0;
        for (const patch *p = patches; p < patches + PATCHES; p++) {
            float cosine = maxf(v3_dot(normal, p->direction), 0);
            light = v3_madd(light, p->light, cosine);
            weight += p->solid_angle * cosine;
        }
        texels[i] = rgb9e5_pack(v3_scale(light, 1 / weight));
    }
    ktx2_image cube = {TEXEL_RGB9E5, DIFFUSE_SIDE, DIFFUSE_SIDE, 0, true, 1, {texels}};
    return export_add_ktx2(w, role, &cube);
}

/* Where Bevy has no reflection probes, a camera looks up the distant cubes by direction alone. */
static bool reflection_at_hour(export_writer *w, const reflection_view *view, void *context) {
    (void)context;
    const kiln_reflection_record *box = &view->unfaded.record, distant = {.min = {-1, -1, -1}, .max = {1, 1, 1}};
    patch *patches = ARENA_NEW(w->memory, patch, PATCHES, w->err);
    if (!patches)
        return false;
    gather_patches(view, patches);
    return add_specular(w, "specular", view, box) && add_diffuse(w, "diffuse", patches, box) &&
           add_specular(w, "distant_specular", view, &distant) && add_diffuse(w, "distant_diffuse", patches, &distant);
}

static bool export_reflection(export_writer *w) { return reflection_export(w, reflection_at_hour, NULL); }

static bool lightmap_page(export_writer *w, void *context) {
    (void)context;
    size_t count = lightmap_texel_count(w);
    const uint16_t *irradiance = lightmap_irradiance(w);
    uint32_t *texels = ARENA_NEW(w->memory, uint32_t, count, w->err), size = w->from->lightmap->size;
    if (!irradiance || !texels)
        return false;
#pragma omp parallel for
    for (size_t i = 0; i < count; i++)
        texels[i] = pack_irradiance(texel_rgb(irradiance + 4 * i));
    ktx2_image ktx = plain_texture(TEXEL_RGB9E5, texels, size, size, 0);
    return export_add_ktx2(w, "page", &ktx);
}

static bool export_lightmap(export_writer *w) { return lightmap_export(w, lightmap_page, NULL); }

static bool add_loader(export_writer *w, json_t *root) {
    const char *tables = bevy_tables(w, root);
    return tables && export_add_text(w, "kiln.rs", arena_format(w->memory, w->err, "%s%s", bevy_loader, tables));
}

const export_target bevy_target = {
    "bevy",
    {[BAKED_PROBES] = export_volume, [BAKED_REFLECTION] = export_reflection, [BAKED_LIGHTMAP] = export_lightmap},
    .model = {.png_only = true, .blends_glass = true, .adapt = bevy_adapt_model},
    .start = "kiln.rs",
    .finish = add_loader};
