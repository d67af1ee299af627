/* Samples a probe volume that is built into the executable. It opens no file, and needs only libkiln-read. */
#include <kiln/read.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name, *bytes;
    size_t size;
} FILES[] = {
#include "volume_files.inc"
};

static bool read_embedded(void *user, const char *name, const void **bytes, size_t *size) {
    (void)user;
    for (size_t i = 0; i < sizeof FILES / sizeof FILES[0]; i++)
        if (strcmp(FILES[i].name, name) == 0) {
            *bytes = FILES[i].bytes;
            *size = FILES[i].size;
            return true;
        }
    return false;
}

int main(void) {
    kiln_error error;
    kiln_probes *volume = kiln_probes_open(&(kiln_source){.read = read_embedded}, &error);
    kiln_probe_lighting lighting = {.volume = volume, .emitter_scale = 1};
    if (!volume || !kiln_probe_lighting_check(&lighting, &error)) {
        char text[1024];
        fprintf(stderr, "%s\n", kiln_error_text(&error, text, sizeof text));
        kiln_probes_free(volume);
        return 1;
    }

    /* The light on a table top in the middle of the room, through the day. */
    const float position[3] = {0, 1, 0}, up[3] = {0, 1, 0};
    for (int hour = 8; hour <= 16; hour += 2) {
        float light[3];
        kiln_probes_sample(&lighting, position, up, (float)hour, light);
        printf("%2d h: %g %g %g\n", hour, light[0], light[1], light[2]);
    }
    kiln_probes_free(volume);
    return 0;
}
