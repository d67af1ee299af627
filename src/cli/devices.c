#include "base/arena.h"
#include "cli/commands.h"

#include <kiln/bake.h>
#include <stdio.h>

static int list_devices(const arguments *given) {
    (void)given;
    kiln_device_info found[32];
    uint32_t count = kiln_list_devices(found, COUNT_OF(found));
    for (uint32_t i = 0; i < count; i++)
        printf("%u  %s  %s (%s), %.1f GB%s\n", i, found[i].is_gpu ? "gpu" : "cpu", found[i].name, found[i].platform,
               (double)found[i].memory_bytes / 1e9, found[i].is_default ? ", default" : "");
    return EXIT_DONE;
}

const command devices_command = {
    .name = "devices", .summary = "List the devices that --device can name.", .run = list_devices};
