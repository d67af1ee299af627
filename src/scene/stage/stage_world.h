/* From a scene file to what is traced. The stage must outlive what is made from it. */
#pragma once

#include "recipe/stage/stage.h"
#include "scene/world.h"

/* The static objects and text, the emitters and the lights, finished. Only the files that they use are read.
 * A part's `object` is its place in stage.objects; for text and emitters it lies past their end.
 * Free the world with world_free(); NULL on failure. */
world *stage_world(const stage *s, const kiln_callbacks *callbacks, kiln_error *err);

static inline const stage_object *stage_object_of(const stage *s, const world_part *part) {
    return part->object < s->entries.kinds[ENTRY_OBJECT].count ? &s->objects[part->object] : NULL;
}
