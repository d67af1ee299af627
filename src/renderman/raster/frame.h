/* Rendering one frame. */
#pragma once

#include "renderman/raster/film.h"
#include "renderman/scene/render_scene.h"

/* Shades the scene on OpenMP's threads, then writes its clouds and its images. */
bool frame_render(session *run, const render_scene *scene, const film_options *options, kiln_error *err);
