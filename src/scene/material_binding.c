#include "scene/material_binding.h"

#include "scene/material_match.h"

/* One glTF material under one library entry. There are several only where poses bind it differently. */
typedef struct binding {
    struct binding *next;
    const library_material *entry;
    uint32_t place;
} binding;

static uint32_t *new_places(arena *scratch, size_t count, kiln_error *err) {
    uint32_t *places = ARENA_NEW(scratch, uint32_t, count, err);
    for (size_t i = 0; places && i < count; i++)
        places[i] = K_NONE;
    return places;
}

bool binder_open(material_binder *binder, scene_files *files, world *w, arena *scratch, kiln_error *err) {
    const recipe *r = files->recipe;
    *binder = (material_binder){files, w, scratch,
                                .of_entry = new_places(scratch, (r->library ? r->library->count : 0) + 1, err)};
    return binder->of_entry != NULL;
}

model_bindings *binder_use_file(material_binder *binder, const loaded_model *from, kiln_error *err) {
    while (binder->file_count <= from->number)
        if (!ARENA_APPEND(binder->scratch, binder->of_file, binder->file_count, err))
            return NULL;
    if (binder->of_file[from->number])
        return binder->of_file[from->number];
    world *w = binder->world;
    model_bindings bindings = {from->file, w->model_count,
                               ARENA_NEW(binder->scratch, binding *, (size_t)from->file->material_count + 1, err),
                               new_places(binder->scratch, from->file->texture_count, err)};
    if (!bindings.of_material || !bindings.textures || !ARENA_APPEND(&w->memory, w->models, w->model_count, err))
        return NULL;
    w->models[bindings.number] = model_share(from->file);
    return binder->of_file[from->number] = arena_copy(binder->scratch, &bindings, sizeof bindings, err);
}

const char *material_name(const recipe *r, const model *file, uint32_t material) {
    const char *name = material == K_NONE ? "" : file->materials[material].name;
    bool composed =
        r->file.count || r->pose.count || r->emitter.count || r->shadow_only_materials.count || r->drop_degenerate;
    return !name[0] && composed ? "default" : name;
}

static bool find_entry(scene_files *files, const model *file, uint32_t material, const pose_table *pose,
                       const library_material **entry, kiln_error *err) {
    const recipe *r = files->recipe;
    const toml_value *swap = pose ? toml_find(pose->materials.source, material_name(r, file, material)) : NULL;
    *entry = swap ? library_find(r->library, swap->text) : NULL;
    if (r->library && !swap && !match_material(files, r->library, file, material, entry, err))
        return false;
    if (!*entry && r->fallback)
        *entry = library_find(r->library, r->fallback);
    return true;
}

static k_material tinted_surface(const recipe *r, const library_material *entry) {
    if (!entry)
        return k_default_material();
    k_material surface = entry->surface;
    const toml_value *tint = toml_find(r->tint.source, entry->name);
    if (tint)
        surface.base = v3_saturate(v3_mul(surface.base, r->tint.items[tint - r->tint.source->items]));
    return surface;
}

void material_keep_cut_out(k_material *surface, const k_material *own) {
    surface->flags |= K_BASE_ALPHA_ONLY | (own->flags & K_VERTEX_COLORS);
    surface->alpha_mode = own->alpha_mode;
    surface->alpha = own->alpha;
    surface->alpha_cutoff = own->alpha_cutoff;
    surface->textures[K_SLOT_BASE] = own->textures[K_SLOT_BASE];
}

bool material_adopt_textures(world *w, model_bindings *bindings, k_material *surface, kiln_error *err) {
    for (int slot = 0; slot < K_SLOT_COUNT; slot++) {
        uint32_t used = surface->textures[slot].texture;
        if (used == K_NONE)
            continue;
        if (bindings->textures[used] == K_NONE) {
            texture *added = ARENA_APPEND(&w->memory, w->textures, w->texture_count, err);
            if (!added)
                return false;
            *added = bindings->file->textures[used];
            bindings->textures[used] = w->texture_count - 1;
        }
        surface->textures[slot].texture = bindings->textures[used];
    }
    return true;
}

static uint32_t add_material(world *w, model_bindings *bindings, k_material surface, kiln_error *err) {
    if (!material_adopt_textures(w, bindings, &surface, err))
        return K_NONE;
    k_material *added = ARENA_APPEND(&w->memory, w->materials, w->material_count, err);
    if (!added)
        return K_NONE;
    *added = surface;
    return w->material_count - 1;
}

static bool is_replaced(const recipe *r, const library_material *entry) {
    return entry || (r->library && !r->keep_gltf_materials);
}

static k_material surface_for(const recipe *r, const k_material *own, const library_material *entry) {
    if (own && !is_replaced(r, entry))
        return *own;
    k_material surface = tinted_surface(r, entry);
    if (own)
        material_keep_cut_out(&surface, own);
    else
        surface.flags |= K_VERTEX_COLORS;
    return surface;
}

uint32_t binder_bind(material_binder *binder, model_bindings *bindings, uint32_t material, const pose_table *pose,
                     kiln_error *err) {
    const recipe *r = binder->files->recipe;
    const k_material *own = material == K_NONE ? NULL : &bindings->file->materials[material].surface;
    const library_material *entry;
    if (!find_entry(binder->files, bindings->file, material, pose, &entry, err))
        return K_NONE;
    if (is_replaced(r, entry) && (!own || own->alpha_mode == K_ALPHA_OPAQUE)) {
        uint32_t *place = &binder->of_entry[entry ? entry - r->library->materials : r->library->count];
        if (*place == K_NONE)
            *place = add_material(binder->world, bindings, tinted_surface(r, entry), err);
        return *place;
    }
    binding **known = &bindings->of_material[own ? material : bindings->file->material_count];
    while (*known && (*known)->entry != entry)
        known = &(*known)->next;
    if (!*known) {
        *known = ARENA_NEW(binder->scratch, binding, 1, err);
        if (!*known)
            return K_NONE;
        **known = (binding){NULL, entry, add_material(binder->world, bindings, surface_for(r, own, entry), err)};
    }
    return (*known)->place;
}
