#include "scene/wardrobe.h"

/* One glTF material under one library entry. There are several only where poses dress it differently. */
typedef struct outfit {
    struct outfit *next;
    const library_material *entry;
    uint32_t place;
} outfit;

static uint32_t *new_places(arena *scratch, size_t count, kiln_error *err) {
    uint32_t *places = ARENA_NEW(scratch, uint32_t, count, err);
    for (size_t i = 0; places && i < count; i++)
        places[i] = K_NONE;
    return places;
}

bool wardrobe_open(wardrobe *store, const recipe *r, world *w, arena *scratch, kiln_error *err) {
    *store = (wardrobe){r, w, scratch, new_places(scratch, (r->library ? r->library->count : 0) + 1, err)};
    return store->of_entry != NULL;
}

bool wardrobe_add_model(const wardrobe *store, const model *file, model_wardrobe *clothes, kiln_error *err) {
    *clothes = (model_wardrobe){file, ARENA_NEW(store->scratch, outfit *, (size_t)file->material_count + 1, err),
                                new_places(store->scratch, file->texture_count, err)};
    return clothes->outfits && clothes->textures;
}

const char *wardrobe_name(const wardrobe *store, const model *file, uint32_t material) {
    const recipe *r = store->recipe;
    const char *name = material == K_NONE ? "" : file->materials[material].name;
    bool composed =
        r->file.count || r->pose.count || r->emitter.count || r->shadow_only_materials.count || r->drop_degenerate;
    return !name[0] && composed ? "default" : name;
}

static const library_material *entry_for(const recipe *r, const char *name, const pose_table *pose) {
    if (!r->library)
        return NULL;
    const toml_value *swap = pose ? toml_find(pose->materials.source, name) : NULL;
    const library_material *entry = swap ? library_find(r->library, swap->text) : library_match(r->library, name);
    return entry || !r->fallback ? entry : library_find(r->library, r->fallback);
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

void wardrobe_keep_cut_out(k_material *surface, const k_material *own) {
    surface->flags |= K_BASE_ALPHA_ONLY | (own->flags & K_VERTEX_COLORS);
    surface->alpha_mode = own->alpha_mode;
    surface->alpha = own->alpha;
    surface->alpha_cutoff = own->alpha_cutoff;
    surface->textures[K_SLOT_BASE] = own->textures[K_SLOT_BASE];
}

bool wardrobe_adopt_textures(world *w, model_wardrobe *clothes, k_material *surface, kiln_error *err) {
    for (int slot = 0; slot < K_SLOT_COUNT; slot++) {
        uint32_t used = surface->textures[slot].texture;
        if (used == K_NONE)
            continue;
        if (clothes->textures[used] == K_NONE) {
            texture *added = ARENA_APPEND(&w->memory, w->textures, w->texture_count, err);
            if (!added)
                return false;
            *added = clothes->file->textures[used];
            clothes->textures[used] = w->texture_count - 1;
        }
        surface->textures[slot].texture = clothes->textures[used];
    }
    return true;
}

static uint32_t add_material(world *w, model_wardrobe *clothes, k_material surface, kiln_error *err) {
    if (!wardrobe_adopt_textures(w, clothes, &surface, err))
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
        wardrobe_keep_cut_out(&surface, own);
    else
        surface.flags |= K_VERTEX_COLORS;
    return surface;
}

uint32_t wardrobe_dress(wardrobe *store, model_wardrobe *clothes, uint32_t material, const pose_table *pose,
                        kiln_error *err) {
    const recipe *r = store->recipe;
    const k_material *own = material == K_NONE ? NULL : &clothes->file->materials[material].surface;
    const library_material *entry = entry_for(r, wardrobe_name(store, clothes->file, material), pose);
    if (is_replaced(r, entry) && (!own || own->alpha_mode == K_ALPHA_OPAQUE)) {
        uint32_t *place = &store->of_entry[entry ? entry - r->library->materials : r->library->count];
        if (*place == K_NONE)
            *place = add_material(store->world, clothes, tinted_surface(r, entry), err);
        return *place;
    }
    outfit **known = &clothes->outfits[own ? material : clothes->file->material_count];
    while (*known && (*known)->entry != entry)
        known = &(*known)->next;
    if (!*known) {
        *known = ARENA_NEW(store->scratch, outfit, 1, err);
        if (!*known)
            return K_NONE;
        **known = (outfit){NULL, entry, add_material(store->world, clothes, surface_for(r, own, entry), err)};
    }
    return (*known)->place;
}
