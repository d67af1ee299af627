/* The folder that an export writes. Only the files that its manifest lists are its own. */
#include "artifact/kinds.h"

static bool verify_export(manifest *m) {
    manifest_field files = manifest_get(m, "files");
    for (uint32_t i = 0, count = field_count(files, 1, UINT32_MAX); i < count && !m->failed; i++) {
        file_entry file = field_file(field_item(files, i));
        manifest_check(m, &file);
    }
    return !m->failed;
}

const artifact_kind export_kind = {.name = "export",
                                   .format = "kiln_export_v1",
                                   .key_field = "target",
                                   .replaces_when_stale = true,
                                   .verify = verify_export};
