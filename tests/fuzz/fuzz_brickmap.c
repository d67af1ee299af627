/* libFuzzer target: a brickmap. */
#include "support/fuzz_cloud.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    look_through(fuzz_write("input", data, size).text);
    return 0;
}
