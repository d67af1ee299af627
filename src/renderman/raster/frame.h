/* Rendering one frame. */
#pragma once

#include "renderman/raster/film.h"
#include "renderman/scene/stage.h"

/* Shades the stage on OpenMP's threads, then writes its clouds and its images. */
bool frame_render(session *run, const stage *scene, const film_options *options, kiln_error *err);
