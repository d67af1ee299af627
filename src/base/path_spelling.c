#include "base/path_spelling.h"

#include <dirent.h>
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

/* `found` holds a folder, empty or with its last slash. Follows `rest` from there, in every spelling that the disk has.
 */
static void respell(char found[PATH_MAX], const char *rest, same_name *same, path_spellings *out) {
    if (!rest[0] && !out->count++)
        memcpy(out->first, found, strlen(found) + 1);
    size_t end = strlen(found), length = strcspn(rest, "/"), slashes = strspn(rest + length, "/");
    if (!rest[0] || length > NAME_MAX || end + NAME_MAX + 2 > PATH_MAX)
        return;
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%.*s", (int)length, rest);
    rest += length + slashes;
    const char *slash = slashes ? "/" : "";
    snprintf(found + end, PATH_MAX - end, "%s%s", name, slash);
    if (access(found, F_OK) == 0) {
        respell(found, rest, same, out);
        return;
    }
    found[end] = 0;
    DIR *folder = opendir(end ? found : ".");
    for (const struct dirent *entry; folder && out->count < 2 && (entry = readdir(folder));)
        if (same(entry->d_name, name)) {
            snprintf(found + end, PATH_MAX - end, "%s%s", entry->d_name, slash);
            if (access(found, F_OK) == 0)
                respell(found, rest, same, out);
        }
    if (folder)
        closedir(folder);
}

path_spellings path_find_spellings(const char *path, same_name *same) {
    char found[PATH_MAX] = "";
    path_spellings out = {0};
    respell(found, path, same, &out);
    return out;
}

path_hint path_spelling_hint(const char *path) {
    if (strchr(path, '\\'))
        return (path_hint){"; the path holds a backslash, so write it with /"};
    path_hint hint = {""};
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0), before = uselocale(unicode);
    path_spellings found = path_find_spellings(path, same_but_for_case);
    if (access(path, F_OK) != 0 && found.count)
        snprintf(hint.text, sizeof hint.text, "; the letter case differs from that of \"%.350s\"", found.first);
    uselocale(before);
    if (unicode)
        freelocale(unicode);
    return hint;
}
