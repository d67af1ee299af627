/* Files from real exporters, against the triangle counts and bounds that the README beside them lists. */
#include "support/testing.h"

#include "image/image.h"
#include "import/model.h"

#include <stdlib.h>

typedef struct facts {
    double triangles, bounds[6];
} facts;

static void add_mesh(facts *found, const mesh *geometry, const transform *placement) {
    found->triangles += geometry->triangle_count;
    for (size_t i = 0; i < 3 * (size_t)geometry->triangle_count; i++) {
        dvec3 p = transform_point(placement, geometry->positions[geometry->indices[i]]);
        for (int axis = 0; axis < 3; axis++) {
            found->bounds[axis] = fmin(found->bounds[axis], (double[]){p.x, p.y, p.z}[axis]);
            found->bounds[axis + 3] = fmax(found->bounds[axis + 3], (double[]){p.x, p.y, p.z}[axis]);
        }
    }
}

static facts measure(const model *loaded) {
    facts found = {0, {INFINITY, INFINITY, INFINITY, -INFINITY, -INFINITY, -INFINITY}};
    for (const model_node *node = loaded->nodes; node < loaded->nodes + loaded->node_count; node++)
        for (uint32_t i = 0; node->group != K_NONE && i < MAX(node->instance_count, 1); i++) {
            transform placement = node->instances ? transform_multiply(&node->world, &node->instances[i]) : node->world;
            const model_group *group = &loaded->groups[node->group];
            for (uint32_t k = 0; k < group->primitive_count; k++)
                add_mesh(&found, &group->primitives[k].geometry, &placement);
        }
    return found;
}

/* The next number in the text, where "7,724" is one. */
static double next_number(char **text) {
    *text += strcspn(*text, "-0123456789");
    double number = strtod(*text, text);
    while ((*text)[0] == ',' && (*text)[1] != ' ')
        number = 1000 * number + strtod(*text + 1, text);
    return number;
}

static void check_file(const char *folder, const char *name, char *triangles_text, char *bounds_text) {
    kiln_error err = {0};
    model *loaded = model_load(path_join(test_memory(), test_data(folder), name, NULL), NULL, NULL, &err);
    assert_ok(loaded, err);
    facts found = measure(loaded);
    assert_int_equal(found.triangles, next_number(&triangles_text));
    for (int i = 0; i < 6; i++) {
        double listed = next_number(&bounds_text);
        if (strcmp(name, "SimpleMorph.gltf") == 0 &&
            i == 4) /* listed without its default weights, which lift the apex */
            listed = 1.5;
        if (fabs(found.bounds[i] - listed) > 5e-4 * fabs(listed) + 1e-6) /* four significant digits */
            fail_msg("%s: bound %d is %g, not %g", name, i, found.bounds[i], listed);
    }
    for (uint32_t i = 0; i < loaded->texture_count; i++) {
        arena pixels = {0};
        image decoded;
        assert_ok(image_decode(&pixels, loaded->textures[i].encoded, loaded->textures[i].name, &decoded, &err), err);
        arena_release(&pixels);
    }
    model_free(loaded);
}

static char *readme_section(const char *heading) {
    byte_span text;
    assert_true(file_read(test_memory(), test_data("data/README.md"), 1 << 20, &text, NULL));
    char *start = strstr((char *)text.data, heading), *end = strstr(start, "\n## ");
    if (end)
        *end = 0;
    return start;
}

/* The next table row that starts with a file's name, which is left bare in cells[1]. */
static bool next_row(char **rest, char *cells[7]) {
    while (*rest) {
        char *line = strsep(rest, "\n");
        if (strncmp(line, "| `", 3) != 0)
            continue;
        for (int i = 0; i < 7; i++)
            cells[i] = strsep(&line, "|");
        *strrchr(cells[1], '`') = 0;
        cells[1] += 2;
        return true;
    }
    return false;
}

static void every_sample_matches_its_row(void **state) {
    (void)state;
    int checked = 0;
    for (char *rest = readme_section("## gltf/"), *cells[7]; next_row(&rest, cells); checked++)
        check_file("data/gltf", cells[1], cells[5], cells[6]);
    assert_true(checked >= 31);
}

static void every_scene_matches_its_entry(void **state) {
    (void)state;
    int checked = 0;
    for (char *rest = readme_section("## scenes/"); (rest = strstr(rest, "### ")) != NULL; checked++) {
        const char *name = strsep(&rest, "\n") + 4;
        check_file("data/scenes", name, strstr(rest, "Size:"), strstr(rest, "Bounds:"));
    }
    assert_true(checked >= 3);
}

static void every_sky_has_its_listed_mean_and_peak(void **state) {
    (void)state;
    int checked = 0;
    for (char *rest = readme_section("## skies/"), *cells[7]; next_row(&rest, cells); checked++) {
        const char *path = path_join(test_memory(), test_data("data/skies"), cells[1], NULL);
        kiln_error err = {0};
        byte_span file;
        image_float sky;
        assert_ok(file_read(test_memory(), path, 1 << 30, &file, &err) &&
                      image_decode_float(test_memory(), file, path, &sky, &err),
                  err);
        for (size_t channel = 0; channel < 3; channel++) {
            double mean = 0, listed = next_number(&cells[3]);
            for (size_t y = 0; y < sky.height; y++) {
                double weight = sin(M_PI * ((double)y + 0.5) / sky.height) * M_PI_2 / sky.height / sky.width;
                for (size_t x = 0; x < sky.width; x++)
                    mean += weight * sky.rgba[4 * (y * sky.width + x) + channel];
            }
            assert_within(mean, listed, 0.01);
        }
        size_t column = (size_t)next_number(&cells[5]), row = (size_t)next_number(&cells[5]);
        const float *peak = sky.rgba + 4 * (row * sky.width + column);
        double brightest = next_number(&cells[4]);
        assert_within(luminance(v3(peak[0], peak[1], peak[2])), brightest, 0.01);
    }
    assert_true(checked >= 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_sample_matches_its_row),
        cmocka_unit_test(every_scene_matches_its_entry),
        cmocka_unit_test(every_sky_has_its_listed_mean_and_peak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
