/* The light that the page draws live: the sun through the day, and the sky and emitters at each anchor. */
#pragma once

#include "export/bake_folder.h"
#include "export/view/page.h"

json_t *view_daylight(page *p, const bake_folder *bake);
