#include "support/recipes.h"

const recipe *recipe_of_text(const char *folder, const char *text, kiln_error *err) {
    test_write(folder, "bake.toml", text);
    return recipe_load(test_memory(), &(kiln_bake_desc){.scene = folder}, err);
}

const recipe *recipe_with(const char *folder, const char *body, kiln_error *err) {
    return recipe_of_text(folder, arena_format(test_memory(), err, RECIPE_HEAD "%s" ONE_VOLUME, body), err);
}

void check_vec3(vec3 value, vec3 expected, double tolerance, const char *text, const char *file, int line) {
    for (uint32_t axis = 0; axis < 3; axis++)
        check_near(v3_axis(value, axis), v3_axis(expected, axis), tolerance, text, file, line);
}
