/* libFuzzer target: a point cloud. One that opens is made a brickmap, which must open too. */
#include "support/fuzz_cloud.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_path input = fuzz_write("input", data, size), output = fuzz_write("output", "", 0);
    kiln_brickmap_options options = kiln_brickmap_defaults();
    options.max_depth = 3; /* keeps each run quick */
    if (look_through(input.text) && kiln_brickmap_make(input.text, output.text, &options, NULL))
        fuzz_require(look_through(output.text));
    return 0;
}
