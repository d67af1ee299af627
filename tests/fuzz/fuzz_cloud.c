/* libFuzzer target: a point cloud or brickmap file. Whatever opens is looked up, and a cloud is made a brickmap. */
#include "../support/fuzz_folder.h"

#include <kiln/cloud.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_path input = fuzz_write("input", data, size), output = fuzz_write("output", "", 0);
    kiln_cloud *cloud = kiln_cloud_open(input.text, NULL);
    if (!cloud)
        return 0;
    const kiln_cloud_info *info = kiln_cloud_describe(cloud);
    for (int i = 0; i < 27; i++) {
        kiln_cloud_query query = {
            .normal = {0, 0, (float)(i % 3 - 1)}, .radius = 0.003f * (float)i, .radius_scale = (float)(i % 5)};
        for (int axis = 0, rest = i; axis < 3; axis++, rest /= 3)
            query.position[axis] = info->min[axis] + (info->max[axis] - info->min[axis]) * (float)(rest % 3) / 2;
        float values[1024];
        kiln_cloud_lookup(cloud, &query, 1, values, NULL, NULL);
    }
    kiln_cloud_close(cloud);
    kiln_brickmap_make(input.text, output.text, NULL, NULL);
    return 0;
}
