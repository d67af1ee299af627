#include "bake/workload.h"

#include "bake/probes/rounds.h"

enum { PROBE_EXCESS = 3 };         /* further rounds, and shared bounces */
enum { ADAPTIVE_PATHS = 1 << 19 }; /* for each of the `samples`, in a room or two */

double likely_paths(const recipe *r) {
    double elements = 0;
    for (uint32_t i = 0; i < r->volumes.count; i++) {
        const uint32_t *dims = r->volumes.items[i].dims;
        elements +=
            dims[0] ? (double)PROBE_EXCESS * PROBE_RAYS_PER_SAMPLE * dims[0] * dims[1] * dims[2] : ADAPTIVE_PATHS;
    }
    for (uint32_t i = 0; i < r->reflection.count; i++)
        elements += 6 * pow(r->reflection.items[i].resolution, 2);
    for (uint32_t i = 0; i < r->prop.count; i++)
        elements += pow(r->prop.items[i].atlas_size, 2);
    double paths = elements * r->samples;
    const plates_table *plates = &r->plates;
    if (plates->source)
        paths += (double)plates->width * plates->height * plates->sampling.max_samples * MAX(plates->view.count, 1);
    const lightmap_table *map = &r->lightmap;
    if (map->source)
        paths += map->size && map->texels_per_metre == 0 ? pow(map->size, 2) * map->samples : INFINITY;
    return paths;
}
