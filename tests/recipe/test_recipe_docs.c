/* The manual must show every key and word that the readers take. */
#include "support/recipes.h"

#include <glob.h>

static const char *manual;

static int read_manual(void **state) {
    (void)state;
    glob_t pages;
    assert_int_equal(glob("docs/*.md", 0, NULL, &pages), 0);
    manual = "";
    for (size_t i = 0; i < pages.gl_pathc; i++) {
        kiln_error err;
        byte_span page;
        assert_ok(file_read(test_memory(), pages.gl_pathv[i], 1 << 20, &page, &err), err);
        manual = arena_format(test_memory(), &err, "%s\n%s", manual, (const char *)page.data);
    }
    globfree(&pages);
    return 0;
}

/* As code: `key`, `key = 1`, `"word"` or `[table.key]`. */
static uint32_t count_if_missing(const char *name) {
    for (const char *at = strstr(manual, name); at; at = strstr(at + 1, name)) {
        const char *after = at + strlen(name);
        if (strchr("`[.\"", at[-1]) && (strspn(after, "`]\"") || strncmp(after, " =", 2) == 0))
            return 0;
    }
    print_error("docs/ does not show `%s`\n", name);
    return 1;
}

static uint32_t count_missing(const schema *layout) {
    uint32_t missing = 0;
    for (const schema_field *field = layout->fields; field < layout->fields + layout->field_count; field++) {
        missing += count_if_missing(field->key) + (field->alias ? count_if_missing(field->alias) : 0);
        for (const char *const *word = field->words; word && *word; word++)
            missing += count_if_missing(*word);
        missing += field->table ? count_missing(field->table) : 0;
    }
    return missing;
}

static void test_the_recipe_is_documented(void **state) {
    (void)state;
    assert_int_equal(count_missing(&recipe_schema), 0);
}

static void test_libraries_are_documented(void **state) {
    (void)state;
    assert_int_equal(count_missing(&library_schema), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_recipe_is_documented),
        cmocka_unit_test(test_libraries_are_documented),
    };
    return cmocka_run_group_tests(tests, read_manual, NULL);
}
