#include "recipe/scene_file/pose.h"

typedef enum progress { UNSEEN, CLIMBING, POSED } progress;

typedef struct joint {
    uint32_t parent; /* K_NONE for none */
    progress state;
    const mover_entry *mover;
    transform rest, motion;
    const clip_plane *mover_planes[MOST_CLIP_PLANES]; /* of its mover and of those above */
    uint32_t mover_plane_count;
} joint;

static const dvec3 NO_SCALE = {1, 1, 1};

static transform turn_about(vec3 axis, double degrees) {
    double half = fmod(degrees, 360) * M_PI / 360, size = dvec3_length(dvec3_from(axis));
    double sine = sin(half) / size;
    return transform_from_parts((dvec3){0}, (double[]){axis.x * sine, axis.y * sine, axis.z * sine, cos(half)},
                                NO_SCALE);
}

static transform move_and_scale(dvec3 at, dvec3 scale) {
    return transform_from_parts(at, (double[]){0, 0, 0, 1}, scale);
}

static transform product(transform outer, transform inner) { return transform_multiply(&outer, &inner); }

transform pose_of(dvec3 at, dvec3 rotate, dvec3 scale) {
    transform turn = product(turn_about(v3(0, 0, 1), rotate.z),
                             product(turn_about(v3(0, 1, 0), rotate.y), turn_about(v3(1, 0, 0), rotate.x)));
    return product(move_and_scale(at, NO_SCALE), product(turn, move_and_scale((dvec3){0}, scale)));
}

static transform motion_at_start(const mover_entry *mover) {
    double u = mover->offset / mover->period;
    double share = mover->motion == MOTION_SWING  ? (1 - cos(2 * M_PI * u)) / 2
                   : mover->motion == MOTION_LOOP ? u - floor(u)
                                                  : fmin(fmax(u, 0), 1);
    double amount = mover->travel[0] + (mover->travel[1] - mover->travel[0]) * share;
    dvec3 axis = dvec3_from(mover->axis), pivot = mover->pivot;
    if (mover->kind == MOVER_SLIDE) {
        double step = amount / dvec3_length(axis);
        return move_and_scale((dvec3){axis.x * step, axis.y * step, axis.z * step}, NO_SCALE);
    }
    return product(
        move_and_scale(pivot, NO_SCALE),
        product(turn_about(mover->axis, amount), move_and_scale((dvec3){-pivot.x, -pivot.y, -pivot.z}, NO_SCALE)));
}

static void face_camera(transform *t, const camera_axes *camera) {
    const dvec3 axes[] = {camera->right, camera->up, {-camera->forward.x, -camera->forward.y, -camera->forward.z}};
    for (int column = 0; column < 3; column++) {
        double size = dvec3_length((dvec3){t->m[0][column], t->m[1][column], t->m[2][column]});
        t->m[0][column] = axes[column].x * size;
        t->m[1][column] = axes[column].y * size;
        t->m[2][column] = axes[column].z * size;
    }
}

static bool link_parents(const scene_file *s, joint *joints, kiln_error *err) {
    const entry_list *objects = &s->entries.kinds[ENTRY_OBJECT];
    for (uint32_t i = 0; i < objects->count; i++) {
        const scene_file_entry *object = &objects->items[i];
        const toml_value *reference = toml_find(s->objects[i].table->source, "parent");
        const scene_file_entry *parent =
            reference ? catalog_require(&s->entries, ENTRY_OBJECT, object->placed, reference, err) : NULL;
        if (reference && !parent)
            return false;
        joints[i].parent = parent ? parent->place : object->placed ? object->placed->object : K_NONE;
    }
    return true;
}

static bool link_movers(const scene_file *s, joint *joints, kiln_error *err) {
    const entry_list *movers = &s->entries.kinds[ENTRY_MOVER];
    for (uint32_t i = 0; i < movers->count; i++) {
        const mover_entry *mover = movers->items[i].table;
        for (uint32_t n = 0; n < mover->objects.count; n++) {
            const toml_value *reference = &mover->objects.source->items[n];
            const scene_file_entry *moved =
                catalog_require(&s->entries, ENTRY_OBJECT, movers->items[i].placed, reference, err);
            if (!moved)
                return false;
            if (joints[moved->place].mover)
                return fail_at(err, reference->where, "\"%s\" is already moved by \"%s\"; an object takes one mover",
                               moved->name, joints[moved->place].mover->name);
            joints[moved->place].mover = mover;
        }
    }
    return true;
}

static bool gather_planes(scene_file_object *object, joint *own, const joint *above, kiln_error *err) {
    const clip_list *planes = &object->table->clip;
    uint32_t added = own->mover ? own->mover->clip.count : 0;
    if (planes->count + added + above->mover_plane_count > MOST_CLIP_PLANES)
        return fail_at(err, toml_where(object->table->source, "clip"),
                       "with its movers' planes, \"%s\" has more than %d clip planes", object->name, MOST_CLIP_PLANES);
    for (uint32_t i = 0; i < added; i++)
        own->mover_planes[own->mover_plane_count++] = &own->mover->clip.items[i];
    for (uint32_t i = 0; i < above->mover_plane_count; i++)
        own->mover_planes[own->mover_plane_count++] = above->mover_planes[i];
    for (uint32_t i = 0; i < planes->count; i++)
        memcpy(object->clip[object->clip_count++], planes->items[i], sizeof(clip_plane));
    for (uint32_t i = 0; i < own->mover_plane_count; i++)
        memcpy(object->clip[object->clip_count++], own->mover_planes[i], sizeof(clip_plane));
    return true;
}

static bool pose_object(scene_file *s, joint *joints, uint32_t index, const camera_axes *camera, kiln_error *err) {
    const joint top = {.rest = transform_identity(), .motion = transform_identity()};
    scene_file_object *object = &s->objects[index];
    const object_entry *table = object->table;
    joint *own = &joints[index];
    const joint *above = own->parent == K_NONE ? &top : &joints[own->parent];

    bool moves = table->face_camera || own->mover || toml_find(table->source, "character") ||
                 toml_find(table->source, "animation") || (above != &top && s->objects[own->parent].dynamic);
    object->dynamic = toml_find(table->source, "dynamic") ? table->dynamic : moves;
    own->rest = product(above->rest, pose_of(table->at, table->rotate, table->scale));
    own->motion = own->mover ? product(above->motion, motion_at_start(own->mover)) : above->motion;
    own->state = POSED;
    object->world = product(own->motion, own->rest);
    if (table->face_camera)
        face_camera(&object->world, camera);
    if (!isnormal(transform_determinant(&object->world)))
        return fail_at(err, toml_where(table->source, "scale"),
                       "with its parents and movers, \"%s\" is scaled to nothing or beyond all measure", object->name);
    return gather_planes(object, own, above, err);
}

/* A chain of parents may be as long as the list, so it is climbed without recursion. */
static bool pose_in_order(scene_file *s, joint *joints, uint32_t *chain, const camera_axes *camera, kiln_error *err) {
    for (uint32_t first = 0; first < s->entries.kinds[ENTRY_OBJECT].count; first++) {
        uint32_t length = 0;
        for (uint32_t at = first; at != K_NONE && joints[at].state != POSED; at = joints[at].parent) {
            if (joints[at].state == CLIMBING)
                return fail_at(err, toml_where(s->objects[at].table->source, "parent"),
                               "\"%s\" would be its own ancestor", s->objects[at].name);
            joints[at].state = CLIMBING;
            chain[length++] = at;
        }
        while (length)
            if (!pose_object(s, joints, chain[--length], camera, err))
                return false;
    }
    return true;
}

bool pose_objects(scene_file *s, kiln_error *err) {
    arena scratch = {0};
    uint32_t count = s->entries.kinds[ENTRY_OBJECT].count;
    joint *joints = ARENA_NEW(&scratch, joint, count, err);
    uint32_t *chain = joints ? ARENA_NEW(&scratch, uint32_t, count, err) : NULL;
    camera_axes camera;
    bool ok = chain && camera_find_axes(&s->settings.camera, &camera, err) && link_parents(s, joints, err) &&
              link_movers(s, joints, err) && pose_in_order(s, joints, chain, &camera, err);
    arena_release(&scratch);
    return ok;
}
