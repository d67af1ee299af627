/* Finding and compiling shaders, and giving values to their parameters. */
#include "renderman/box.h"
#include "renderman/scene/session.h"

#include <limits.h>
#include <stdio.h>

#define STANDARD_SHADERS(X)                                                                                            \
    X(constant)                                                                                                        \
    X(glowingmatte)                                                                                                    \
    X(matte) X(metal) X(mirror) X(paintedplastic) X(plastic) X(ambientlight) X(distantlight) X(pointlight) X(spotlight)

#define X(name) extern const char sl_shader_##name[];
STANDARD_SHADERS(X)
#undef X

static const struct standard_shader {
    const char *name, *text;
} standard_shaders[] = {
#define X(name) {#name, sl_shader_##name},
    STANDARD_SHADERS(X)
#undef X
        {"defaultsurface", sl_shader_matte},
    {"shadowdistant", sl_shader_distantlight},
    {"shadowpoint", sl_shader_pointlight},
    {"shadowspot", sl_shader_spotlight},
};

typedef struct loaded_shader {
    const char *key; /* its path, or a standard shader's text */
    const sl_program *program;
} loaded_shader;

static bool read_source(session *s, const char *path, byte_span *text, kiln_error *err) {
    if (!ledger_read(&s->files, path, err) || !file_read(&s->memory, path, SL_MOST_SOURCE_BYTES, text, err))
        return false;
    if (s->on_source)
        s->on_source(s->user, *text);
    return true;
}

static bool read_include(void *context, const char *name, const char *from, byte_span *text, const char **path,
                         kiln_error *err) {
    return (*path = session_find_include(context, name, from, err)) && read_source(context, *path, text, err);
}

/* `builtin` is the text of a standard shader; else `path` is read. */
static const sl_program *compile_once(session *s, const char *name, const char *path, const char *builtin,
                                      kiln_error *err) {
    if (!(path = strings_keep(&s->strings, path, err)))
        return NULL;
    for (uint32_t i = 0; i < s->shader_count; i++)
        if (s->shaders[i].key == (builtin ? builtin : path))
            return s->shaders[i].program;
    byte_span text = {(const uint8_t *)builtin, builtin ? strlen(builtin) : 0};
    if (!builtin && !read_source(s, path, &text, err))
        return NULL;
    const sl_program *program = sl_compile(&s->language, &(sl_includer){s, read_include}, text, path, name, err);
    loaded_shader *added = program ? ARENA_APPEND(&s->memory, s->shaders, s->shader_count, err) : NULL;
    if (added)
        *added = (loaded_shader){builtin ? builtin : path, program};
    return added ? program : NULL;
}

const sl_program *session_standard_shader(session *s, const char *name, kiln_error *err) {
    for (size_t i = 0; i < COUNT_OF(standard_shaders); i++)
        if (same_text(standard_shaders[i].name, name))
            return compile_once(s, name, name, standard_shaders[i].text, err);
    char file[PATH_MAX];
    snprintf(file, sizeof file, "%s.sl", name);
    fail(err, KILN_BAD_INPUT,
         "cannot find the shader \"%s\": there is no %s %s, and no standard shader has that name%s", name, file,
         s->root ? "there" : "in the working folder, beside the RIB file or on the search path",
         session_spelling_hint(s, SEARCH_SHADER, file).text);
    return NULL;
}

static const sl_program *find_shader(session *s, arena *scratch, const char *name, kiln_error *err) {
    bool is_source = has_extension(name, ".sl");
    size_t length = is_source || has_extension(name, ".sdr") ? (size_t)(strrchr(name, '.') - name) : strlen(name);
    const char *stem = arena_format(scratch, err, "%.*s", (int)length, name), *path = NULL;
    if (!stem)
        return NULL;
    const char *const extensions[] = {name + length, ".sl", ".SL", ".Sl", ".sL"};
    for (size_t i = !is_source; !path && i < COUNT_OF(extensions); i++) {
        const char *file = arena_format(scratch, err, "%s%s", stem, extensions[i]);
        if (!file || !session_look_for(s, scratch, SEARCH_SHADER, file, &path, err))
            return NULL;
    }
    const char *slash = strrchr(stem, '/');
    return path ? compile_once(s, slash ? slash + 1 : stem, path, NULL, err) : session_standard_shader(s, stem, err);
}

const sl_program *session_shader(session *s, const char *name, sl_kind kind, kiln_error *err) {
    arena scratch = {0};
    const sl_program *program = find_shader(s, &scratch, name, err);
    arena_release(&scratch);
    if (program && program->kind != kind) {
        fail(err, KILN_BAD_INPUT, "\"%s\" is a %s shader, not a %s shader", name, sl_kind_name(program->kind),
             sl_kind_name(kind));
        return NULL;
    }
    return program;
}

sl_instance *instance_create(arena *memory, const sl_program *program, const matrix *to_current, kiln_error *err) {
    sl_instance *instance = ARENA_NEW(memory, sl_instance, 1, err);
    if (!instance || !(instance->values = ARENA_NEW(memory, const float *, program->parameter_count + 1, err)))
        return NULL;
    instance->program = program;
    instance->to_current = *to_current;
    matrix_invert(to_current, &instance->from_current);
    return instance;
}

bool instance_set(arena *memory, sl_instance *instance, const sl_parameter *parameter, const float *values,
                  uint32_t count, kiln_error *err) {
    uint32_t wanted = sl_float_count(parameter->type, parameter->length);
    if (count != wanted && !(count == 1 && wanted == 3 && !parameter->length))
        return fail(err, KILN_BAD_INPUT, "\"%s\" is a %s%s and takes %u value%s, not %u", parameter->name,
                    sl_type_name(parameter->type), parameter->length ? " array" : "", wanted, wanted == 1 ? "" : "s",
                    count);
    float *kept = ARENA_NEW(memory, float, wanted, err);
    if (!kept)
        return false;
    for (uint32_t i = 0; i < wanted; i++)
        kept[i] = values[i % count];
    if (sl_is_spatial(parameter->type)) {
        transform move = transform_for_type(matrix_to_transform(&instance->to_current), parameter->type);
        for (uint32_t i = 0; i < wanted; i += 3)
            v3_store(dvec3_relative(transform_point(&move, v3_from(kept + i)), (dvec3){0}), kept + i);
    }
    instance->values[parameter - instance->program->parameters] = kept;
    return true;
}

transform transform_for_type(transform of_points, sl_type type) {
    transform inverse = {0}, result = of_points;
    if (type == SL_NORMAL)
        transform_invert(&of_points, &inverse);
    for (int row = 0; type != SL_POINT && row < 3; row++) {
        result.m[row][3] = 0;
        for (int column = 0; type == SL_NORMAL && column < 3; column++)
            result.m[row][column] = inverse.m[column][row];
    }
    return result;
}
