/* A bake as one web page. Link with libkiln. */
#ifndef KILN_VIEW_H
#define KILN_VIEW_H

#include <kiln/common.h>

typedef struct kiln_view_desc {
    const char *bake; /* the folder that kiln_bake() wrote */
    const char *to;   /* the HTML file; missing folders are made */
    kiln_callbacks callbacks;
} kiln_view_desc;

/* Writes a page that draws the scene with all that was baked, and needs nothing but WebGL 2. It replaces an earlier
 * page, and no other file. */
KILN_API bool kiln_view(const kiln_view_desc *desc, kiln_error *err);

#endif
