/* Finding the library entry that a glTF material's name leads to, and telling of the materials that have none. */
#pragma once

#include "scene/scene_files.h"

/* Sets `*entry`, to NULL when the library has none, and refuses a near miss. `material` may be K_NONE. One
 * scene_files goes with one library. */
bool match_material(scene_files *files, const material_library *library, const model *file, uint32_t material,
                    const library_material **entry, kiln_error *err);
/* Lists, in one note, the materials without an entry that no earlier note has listed. `fallback` is the entry that
 * they take, or NULL for the default material. */
void note_unmatched(scene_files *files, const char *path, const char *fallback);
