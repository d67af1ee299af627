#include "scene/material_match.h"

#include "base/report.h"
#include "scene/material_binding.h"

#include <stdio.h>

bool match_material(scene_files *files, const material_library *library, const model *file, uint32_t material,
                    const library_material **entry, kiln_error *err) {
    static const char NO_ENTRY;
    const char *name = material == K_NONE ? "" : file->materials[material].name;
    files->matches.memory = &files->memory;
    const void **known = memo_at(&files->matches, name, strlen(name), err);
    if (!known)
        return false;
    if (!*known) {
        const library_material *found;
        if (!name[0]) /* nobody typed the name that it goes by, so it cannot be mistyped */
            found = library_find(library, material_name(files->recipe, file, material));
        else if (!library_match(library, name, file->path, &found, err))
            return false;
        if (!found && !ARENA_APPEND(&files->memory, files->unmatched, files->unmatched_count, err))
            return false;
        if (!found)
            files->unmatched[files->unmatched_count - 1] = name;
        *known = found ? (const void *)found : &NO_ENTRY;
    }
    *entry = *known == &NO_ENTRY ? NULL : *known;
    return true;
}

void note_unmatched(scene_files *files, const char *path, const char *fallback) {
    char list[1500] = ""; /* a message has room for this */
    size_t used = 0;
    uint32_t next = files->noted_count, end = files->noted_count = files->unmatched_count;
    if (next == end)
        return;
    for (; next < end && used + 200 < sizeof list; next++) {
        const char *name = files->unmatched[next], *comma = used ? ", " : "";
        used += (size_t)(name[0] ? sprintf(list + used, "%s\"%.128s\"", comma, name)
                                 : sprintf(list + used, "%sunnamed materials", comma));
    }
    if (next < end)
        sprintf(list + used, ", and %u more", end - next);
    if (fallback)
        report(files->callbacks, KILN_MESSAGE_NOTE, "%s: the fallback \"%.128s\" stands in for %s", path, fallback,
               list);
    else
        report(files->callbacks, KILN_MESSAGE_NOTE,
               "%s: with no library entry or fallback, the default grey stands in for %s", path, list);
}
