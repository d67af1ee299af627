#include "base/path_spelling.h"

#include <dirent.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

static bool same_but_for_case(const char *a, const char *b) {
    wchar_t wide_a[NAME_MAX + 1], wide_b[NAME_MAX + 1];
    return strcasecmp(a, b) == 0 || (mbstowcs(wide_a, a, NAME_MAX + 1) <= NAME_MAX &&
                                     mbstowcs(wide_b, b, NAME_MAX + 1) <= NAME_MAX && wcscasecmp(wide_a, wide_b) == 0);
}

/* `found` holds a folder, empty or with its last slash. Appends `rest` as the disk spells it, if the disk has it. */
static bool respell(char found[PATH_MAX], const char *rest) {
    size_t end = strlen(found), length = strcspn(rest, "/"), slashes = strspn(rest + length, "/");
    if (!rest[0] || length > NAME_MAX || end + NAME_MAX + 2 > PATH_MAX)
        return !rest[0];
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%.*s", (int)length, rest);
    rest += length + slashes;
    const char *slash = slashes ? "/" : "";
    snprintf(found + end, PATH_MAX - end, "%s%s", name, slash);
    if (access(found, F_OK) == 0)
        return respell(found, rest);
    found[end] = 0;
    DIR *folder = opendir(end ? found : ".");
    bool matched = false;
    for (const struct dirent *entry; folder && !matched && (entry = readdir(folder));)
        if (same_but_for_case(entry->d_name, name)) {
            snprintf(found + end, PATH_MAX - end, "%s%s", entry->d_name, slash);
            matched = access(found, F_OK) == 0 && respell(found, rest);
        }
    if (folder)
        closedir(folder);
    return matched;
}

path_hint path_spelling_hint(const char *path) {
    if (strchr(path, '\\'))
        return (path_hint){"; the path holds a backslash, so write it with /"};
    path_hint hint = {""};
    char found[PATH_MAX] = "";
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0), before = uselocale(unicode);
    if (access(path, F_OK) != 0 && respell(found, path))
        snprintf(hint.text, sizeof hint.text, "; the letter case differs from that of \"%.350s\"", found);
    uselocale(before);
    if (unicode)
        freelocale(unicode);
    return hint;
}
