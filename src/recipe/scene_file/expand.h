/* Placing a scene's prefabs and tiles, so that one flat catalog holds every entry. */
#pragma once

#include "recipe/scene_file/document.h"

/* A prefab's objects follow their placement, and tiles come last. A tile's cell becomes a placement whose table has
 * no `source`. */
bool expand_scene(document_reader *reader, const document *scene, catalog *flat);
