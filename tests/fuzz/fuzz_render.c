/* libFuzzer target: a RIB file and, after a zero byte, the shader file fuzzed.sl. An input that starts with the zero
 * is a shader alone, and gets a small lit scene. */
#include "../support/fuzz_folder.h"

#include <kiln/render.h>
#include <string.h>

static const char SCENE[] = "Format 4 4 1 DisplayChannel \"color C\" WorldBegin LightSource \"pointlight\" 1 "
                            "Attribute \"visibility\" \"trace\" 1 \"transmission\" 1 Surface \"fuzzed\" "
                            "Disk 1 1 360 Disk -1 1 360 WorldEnd";

/* A large frame is slow without being wrong. */
static bool stop_after_a_bucket(void *user, const char *task, double fraction) {
    (void)user, (void)task;
    return fraction > 0.2;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t rib_size = strnlen((const char *)data, size), skipped = rib_size + (rib_size < size);
    fuzz_write("fuzzed.sl", data + skipped, size - skipped);
    fuzz_path rib = rib_size ? fuzz_write("scene.rib", data, rib_size) : fuzz_write("scene.rib", SCENE, strlen(SCENE));
    kiln_error err = {0};
    kiln_render_desc desc = {rib.text, fuzz_folder, 1, {.progress = stop_after_a_bucket}};
    if (!kiln_render(&desc, &err) && !err.message[0])
        abort();
    return 0;
}
