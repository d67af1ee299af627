#include "renderman/gltf/texel_shader.h"

static void note_source(void *user, byte_span text) { hash_array(user, text.data, text.size, 1); }

bool texel_shader_compile(texel_shader *t, const char *name, kiln_error *err) {
    t->sources = hasher_start();
    t->run.on_source = note_source;
    t->run.user = &t->sources;
    const sl_program *program =
        session_start(&t->run, shading_natives, err) ? session_shader(&t->run, name, SL_SURFACE, err) : NULL;
    matrix to_current = world_to_current(t->scene);
    return program && (t->shader = instance_create(&t->run.memory, program, &to_current, err));
}

static bool note_file(texel_shader *t, const char *name, kiln_error *err) {
    arena scratch = {0};
    const char *path = NULL, **listed = NULL;
    byte_span bytes;
    bool is_file = session_look_for(&t->run, &scratch, SEARCH_TEXTURE, name, &path, NULL) && path;
    bool ok = !is_file || (file_read(&scratch, path, (size_t)4 << 30, &bytes, err) &&
                           (listed = ARENA_APPEND(&t->run.memory, t->files, t->file_count, err)));
    if (listed) {
        *listed = name;
        note_source(&t->sources, bytes);
    }
    arena_release(&scratch);
    return ok;
}

/* Any string of the shader or its parameters may name a file, so each that does is an input. */
bool texel_shader_hash(texel_shader *t, digest *hash, kiln_error *err) {
    const string_table *strings = &t->run.strings;
    for (uint32_t i = 1; i < strings->count; i++) {
        const char *suffix = strrchr(strings->texts[i], '.');
        if (suffix && starts_name(suffix[1]) && !has_extension(suffix, ".sl") && !note_file(t, strings->texts[i], err))
            return false;
    }
    *hash = hasher_finish(&t->sources);
    return ARENA_APPEND(&t->run.memory, t->files, t->file_count, err);
}

bool texel_shader_check_files(texel_shader *t, kiln_error *err) {
    shading unstarted = {&t->run, &(render_scene){world_view(t->scene)}, .allowed_files = t->files};
    bool ok = shading_require_files(&unstarted, t->shader, err);
    arena_release(&unstarted.memory);
    return ok;
}

bool texel_shader_uses_light(const texel_shader *t) {
    return t->shader->program->needs & (SL_NEEDS_LIGHTS | SL_NEEDS_SPECULAR_RAYS | SL_SHADES_HITS);
}

bool texel_shader_prepare(texel_shader *t, kiln_error *err) {
    const sl_program *light = session_standard_shader(&t->run, "distantlight", err);
    matrix same = matrix_identity();
    world_scene_desc desc = {t->scene, t->parts, t->part_count, t->uv_set, t->shader, &t->sun, t->bias};
    if (!light || !(t->sun = instance_create(&t->run.memory, light, &same, err)) ||
        !world_scene_build(&t->run, &desc, &t->built, err))
        return false;
    if (t->shader->program->needs & SL_NEEDS_CLOUD)
        session_warn(&t->run, (location){0}, "bake3d() does nothing here: the texture is the shader's Ci");
    for (uint32_t i = t->part_count; !texel_shader_uses_light(t) && i < t->built.primitive_count; i++)
        ((attributes *)t->built.primitives[i].look)->light_count = 0; /* no hit is lit, so no shadow ray is cast */
    bool ok = shading_start(&t->shared, &t->run, &t->built, err);
    t->shared.allowed_files = t->files;
    return ok;
}

void texel_shader_release(texel_shader *t) {
    shading_release(&t->shared);
    session_release(&t->run);
}
