/* Bakes the scene folder that it is given, through the public headers alone. It is both C and C++. */
#include <kiln/bake.h>
#include <kiln/init.h>
#include <kiln/model.h>
#include <kiln/read.h>
#include <stdio.h>

/* The library has a function of this name too, which must stay out of the way. */
int fail(const kiln_error *error);
int fail(const kiln_error *error) {
    char text[1024];
    fprintf(stderr, "%s\n", kiln_error_text(error, text, sizeof text));
    return 1;
}

int main(int argc, char **argv) {
    static kiln_bake_desc desc;
    kiln_error error;
    desc.scene = argv[argc - 1];
    desc.device = "cpu";
    desc.samples = 1;
    return kiln_bake(&desc, NULL, &error) && kiln_verify("tmp/bakes", NULL, NULL, &error) ? 0 : fail(&error);
}
