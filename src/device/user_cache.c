#include "device/user_cache.h"

#include "base/file.h"

#include <stdlib.h>

const char *user_cache_path(arena *memory, const char *name) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    const char *folder = cache && cache[0] == '/' ? path_join(memory, cache, "kiln", NULL)
                         : home && home[0] == '/' ? path_join(memory, home, ".cache/kiln", NULL)
                                                  : NULL;
    return folder && folder_create(folder, NULL) ? path_join(memory, folder, name, NULL) : NULL;
}
