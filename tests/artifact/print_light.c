/* print_light <folder>: prints the light that the public readers find at fixed places in tests/stored.
 * Linked with Kiln 0.1.0, it printed tests/stored/light.txt. */
#include <kiln/cloud.h>
#include <kiln/read.h>
#include <stdio.h>
#include <unistd.h>

typedef struct query {
    float point[3], toward[3], uv[2], hour, roughness;
} query;

/* At each anchor, and between them. */
static const query QUERIES[] = {{{0.1f, 0.3f, 0.2f}, {0, 1, 0}, {0.2f, 0.3f}, 9, 0},
                                {{0.4f, 0.6f, 0.1f}, {0.6f, 0, -0.8f}, {0.55f, 0.5f}, 11, 0.4f},
                                {{0.3f, 0.45f, 0.4f}, {-0.48f, -0.6f, 0.64f}, {0.8f, 0.7f}, 15, 1}};
static const query *const END = QUERIES + sizeof QUERIES / sizeof *QUERIES;

static void print(const char *label, const float *values, int count) {
    printf("%s", label);
    for (int i = 0; i < count; i++)
        printf(" %.7g", values[i]);
    putchar('\n');
}

static bool print_probes(kiln_error *err) {
    kiln_probes *volume = kiln_probes_open(&(kiln_source){.folder = "bake/main"}, err);
    if (!volume)
        return false;
    kiln_probes lobes = *volume; /* the recorded light is that of the lobes alone */
    lobes.harmonics = NULL;
    for (const query *q = QUERIES; q < END; q++) {
        float rgb[3];
        kiln_probes_sample(&(kiln_probe_lighting){&lobes, .emitter_scale = 0}, q->point, q->toward, q->hour, rgb);
        print("probes", rgb, 3);
        kiln_probes_sample(&(kiln_probe_lighting){&lobes, .emitter_scale = 2}, q->point, q->toward, q->hour, rgb);
        print("probes.emitters", rgb, 3);
    }
    for (int band = 0; volume->harmonics && band < 9; band++)
        print("probes.harmonics", volume->harmonics[volume->grid.count + 5].rgb[band], 3);
    kiln_probes_free(volume);
    return true;
}

static bool print_reflection(kiln_error *err) {
    kiln_reflection *cube = kiln_reflection_open(&(kiln_source){.folder = "bake/reflections/middle"}, err);
    kiln_cube_array *array = cube ? kiln_cube_array_create(&(const kiln_reflection *){cube}, 1, 9, err) : NULL;
    bool ok = array != NULL;
    if (ok)
        for (const query *q = QUERIES; q < END; q++) {
            float rgba[4];
            kiln_cube_array_set_hour(array, q->hour);
            rgba[3] = kiln_cube_array_sample(array, q->point, q->toward, q->roughness, (float[3]){0}, rgba);
            print("reflection", rgba, 4);
        }
    kiln_cube_array_free(array);
    kiln_reflection_free(cube);
    return ok;
}

static bool print_prop(kiln_error *err) {
    kiln_prop *prop = kiln_prop_open(&(kiln_source){.folder = "bake/props/floor"}, err);
    if (!prop)
        return false;
    for (const query *q = QUERIES; q < END; q++) {
        const float eye[3] = {4 * q->uv[0], 3, 4 * q->uv[1]};
        kiln_prop_pixel pixel = kiln_prop_sample(prop, eye, (float[]){-eye[0], -eye[1], -eye[2]}, q->hour);
        print("prop", pixel.radiance, 3);
        print("prop.surface", (float[]){pixel.coverage, pixel.normal[1], pixel.distance}, 3);
    }
    kiln_prop_free(prop);
    return true;
}

static bool print_detail(kiln_error *err) {
    kiln_detail *atlas = kiln_detail_open(&(kiln_source){.folder = "bake/detail"}, err);
    if (!atlas)
        return false;
    for (const query *q = QUERIES; q < END; q++) {
        kiln_detail_surface surface = kiln_detail_sample(atlas, atlas->parts, q->uv, q->roughness);
        print("detail.base", surface.base, 3);
        print("detail.normal", surface.normal, 3);
        print("detail.roughness", &surface.roughness, 1);
    }
    kiln_detail_free(atlas);
    return true;
}

static bool print_plate(kiln_error *err) {
    kiln_plate *plate = kiln_plate_open(&(kiln_source){.folder = "bake/plates/main"}, err);
    if (!plate)
        return false;
    for (const query *q = QUERIES; q < END; q++) {
        float rgb[3], x = q->uv[0] * (float)plate->width, y = q->uv[1] * (float)plate->height;
        kiln_plate_lighting lighting = kiln_plate_lighting_at(plate, q->hour);
        kiln_plate_shade(plate, &lighting, x, y, NULL, rgb);
        print("plate", rgb, 3);
        kiln_plate_shade(plate, &lighting, x, y, &(kiln_plate_shadow){0.5f, 0.25f}, rgb);
        print("plate.shadowed", rgb, 3);
        kiln_plate_surface surface;
        if (kiln_plate_surface_at(plate, x, y, &surface))
            print("plate.surface", (float[]){surface.depth, surface.normal[1], (float)surface.id}, 3);
    }
    kiln_plate_free(plate);
    return true;
}

static bool print_lightmap(kiln_error *err) {
    kiln_lightmap *map = kiln_lightmap_open(&(kiln_source){.folder = "bake/lightmap"}, err);
    if (!map)
        return false;
    for (const query *q = QUERIES; q < END; q++) {
        float rgba[4] = {[3] = kiln_lightmap_occlusion(map, map->bindings, q->uv)};
        kiln_lightmap_sample(map, map->bindings, q->uv, NULL, q->hour, rgba);
        print("lightmap", rgba, 4);
        kiln_lightmap_sample(map, map->bindings, q->uv, (float[]){0.6f, 0.8f, 0}, q->hour, rgba);
        print("lightmap.directional", rgba, 3);
    }
    kiln_lightmap_free(map);
    return true;
}

static bool print_texture(kiln_error *err) {
    kiln_texture *texture = kiln_texture_open(&(kiln_source){.folder = "bake/textures/floor"}, err);
    if (!texture)
        return false;
    for (const query *q = QUERIES; q < END; q++) {
        float rgba[4];
        kiln_texture_sample(texture, q->uv[0], q->uv[1], q->hour, rgba);
        print("texture", rgba, 4);
    }
    kiln_texture_free(texture);
    return true;
}

static bool print_cloud(const char *label, const char *path, kiln_error *err) {
    kiln_cloud *cloud = kiln_cloud_open(path, err);
    bool ok = cloud != NULL;
    for (const query *q = QUERIES; q < END; q++) {
        kiln_cloud_query on_ball = {.radius = 0.1f};
        for (int axis = 0; axis < 3; axis++) {
            on_ball.normal[axis] = q->toward[axis];
            on_ball.position[axis] = 0.8f * q->toward[axis];
        }
        float rgb[3];
        if ((ok = ok && kiln_cloud_lookup(cloud, &on_ball, 1, rgb, NULL, err)))
            print(label, rgb, 3);
    }
    kiln_cloud_close(cloud);
    return ok;
}

int main(int count, char **words) {
    if (count != 2 || chdir(words[1]) != 0)
        return 2;
    kiln_error err = {0};
    if (print_probes(&err) && print_reflection(&err) && print_prop(&err) && print_detail(&err) && print_plate(&err) &&
        print_lightmap(&err) && print_texture(&err) && print_cloud("cloud", "cloud/ball.ptc", &err) &&
        print_cloud("brickmap", "cloud/ball.bm", &err))
        return 0;
    char reason[2048];
    fprintf(stderr, "%s\n", kiln_error_text(&err, reason, sizeof reason));
    return 1;
}
