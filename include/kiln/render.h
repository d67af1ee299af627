/* Rendering RIB files, with shaders that may bake and read point clouds. Link with libkiln. */
#ifndef KILN_RENDER_H
#define KILN_RENDER_H

#include <kiln/common.h>

/* Zero is the default of every field but `rib`. */
typedef struct kiln_render_desc {
    const char *rib;
    const char *out;  /* the only folder that is written to; by default the working directory */
    uint32_t threads; /* by default, one per processor that the process may use */
    kiln_callbacks callbacks;
} kiln_render_desc;

/* Renders every frame of the file, and reports each file that it writes as a result. Borrows `desc` until it
 * returns; threads may render at once. The bytes written do not depend on `threads`. A frame that fails writes nothing
 * more, and leaves no file half written. */
KILN_API bool kiln_render(const kiln_render_desc *desc, kiln_error *err);

#endif
