#include "base/file_output.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* `real` is a resolved copy, which is cut short at the folder that is found. */
static bool find_dot_folder(char *real, const char *real_home, const char *here) {
    for (char *end = strstr(real, "/."); end && (end = strchr(end + 1, '/')); end = strstr(end, "/.")) {
        *end = 0;
        if (!path_is_inside(real_home, real) && !(here && path_is_inside(here, real)))
            return true;
        *end = '/';
    }
    return false;
}

bool output_check_place(const char *path, const char *home, kiln_error *err) {
    arena scratch = {0};
    const char *real_home = path_resolve(&scratch, home, err), *here = path_resolve(&scratch, ".", NULL);
    /* A link at the end of the path is itself replaced, so its own folder counts as well as where it leads. */
    const char *folder = real_home ? path_parent(&scratch, path, err) : NULL;
    const char *real_folder = folder ? path_resolve(&scratch, folder, err) : NULL;
    char *places[] = {real_folder ? arena_format(&scratch, err, "%s/", real_folder) : NULL,
                      real_folder ? path_resolve(&scratch, path, err) : NULL};
    bool ok = places[0] && places[1];
    for (size_t i = 0; ok && i < COUNT_OF(places); i++)
        if (find_dot_folder(places[i], real_home, here))
            ok = fail_in(err, path, "lies in the dot folder %s, where Kiln writes nothing; name another place",
                         strrchr(places[i], '/') + 1);
    arena_release(&scratch);
    return ok;
}

static bool may_replace(const char *path, const file_kind *kind) {
    size_t size = 0;
    int descriptor = file_open(path, &size, NULL);
    if (descriptor < 0)
        return false;
    void *contents = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
    close(descriptor);
    if (contents == MAP_FAILED)
        return size == 0;
    bool holds = kind->holds((byte_span){contents, size});
    munmap(contents, size);
    return holds;
}

bool output_check(const char *path, const char *home, const file_kind *kind, kiln_error *err) {
    return output_check_place(path, home, err) &&
           (!path_exists(path) || may_replace(path, kind) ||
            fail_in(err, path, "exists and is not %s, so it is left alone; name another file, or remove this one",
                    kind->name));
}

file_identity file_identity_of(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 ? (file_identity){facts.st_dev, facts.st_ino} : (file_identity){0};
}
