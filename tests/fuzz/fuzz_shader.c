/* libFuzzer target: a shader, with the files that it includes. It is run in a small lit scene. */
#include "support/fuzz_render.h"

static const char SCENE[] = "Format 4 4 1 DisplayChannel \"color Value\" DisplayChannel \"color Place\" WorldBegin "
                            "LightSource \"%s\" 1 Attribute \"visibility\" \"trace\" 1 \"transmission\" 1 "
                            "%s \"%s\" Disk 1 1 360 Disk -1 1 360 WorldEnd";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_unpack(data, size, "fuzzed.sl");
    bool is_light = memmem(data, size, "light ", 6), displaces = memmem(data, size, "displacement ", 13);
    char rib[sizeof SCENE + 64];
    int length = snprintf(rib, sizeof rib, SCENE, is_light ? "fuzzed" : "pointlight",
                          displaces ? "Displacement" : "Surface", is_light ? "plastic" : "fuzzed");
    return fuzz_render(fuzz_write("scene.rib", rib, (size_t)length));
}
