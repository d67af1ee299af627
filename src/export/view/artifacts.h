/* Each kind of artifact, as the page uploads it. A kind that the bake lacks gives null. */
#pragma once

#include "export/bake_folder.h"
#include "export/view/page.h"

json_t *view_probes(page *p, const bake_folder *bake);
json_t *view_reflections(page *p, const bake_folder *bake);
json_t *view_detail(page *p, const bake_folder *bake);
json_t *view_lightmap(page *p, const bake_folder *bake);
/* These two give lists. */
json_t *view_props(page *p, const bake_folder *bake);
json_t *view_plates(page *p, const bake_folder *bake);
