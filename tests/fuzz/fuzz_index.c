/* libFuzzer target: a bake folder's source.json, read, followed, and written again. */
#include "artifact/index.h"
#include "scene/sun_path.h"
#include "support/fuzz_folder.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_unpack(data, size, INDEX_NAME);
    kiln_error err = {0};
    bake_index index, again;
    bool ok = index_read(&index, fuzz_folder, &err);
    fuzz_require(ok || err.message[0]);
    for (uint32_t i = 0; ok && i < index.artifacts.count; i++) {
        sun_path path;
        fuzz_require(!strstr(index.artifacts.items[i].place, ".."));
        if (sun_path_read(index.artifacts.items[i].sun, &path))
            sun_at(&path, 9);
    }
    index_find_volume(&index.memory, fuzz_folder, &err);
    if (ok && index_write(&index, fuzz_folder, &err)) {
        fuzz_require(index_read(&again, fuzz_folder, &err) && again.artifacts.count == index.artifacts.count);
        index_close(&again);
    }
    index_close(&index);
    return 0;
}
