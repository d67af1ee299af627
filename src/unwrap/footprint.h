/* The texels that a chart needs at some density: those that bilinear taps on it can reach. */
#pragma once

#include "unwrap/chart.h"

/* A chart's box in a page, in texels. The chart's own edges lie on the centres of the outermost texels. */
typedef struct chart_place {
    uint16_t x, y;
    uint16_t width, height; /* before it is turned */
    uint8_t turn;           /* in quarters */
} chart_place;

/* The box of a chart at `density` texels per metre, at the origin; no side passes UINT16_MAX. */
chart_place chart_box(const chart *c, double density);
/* Where one of a chart's corners lies in the page, in texels. */
vec2 place_corner(chart_place place, vec2 corner);

typedef struct texel_run {
    uint16_t row, first, end;
} texel_run;

typedef struct footprint {
    uint32_t width, height;
    uint32_t run_count;
    const texel_run *runs; /* NULL when the whole box is needed */
} footprint;

/* The footprints of a chart in its box as it stands, and turned once. */
bool chart_footprints(const chart *c, chart_place box, arena *keep, arena *scratch, footprint out[2], kiln_error *err);

/* A run of the footprint, or of the footprint turned twice more. */
static inline texel_run footprint_run(const footprint *f, uint32_t index, bool upside_down) {
    texel_run run = f->runs ? f->runs[index] : (texel_run){(uint16_t)index, 0, (uint16_t)f->width};
    return upside_down ? (texel_run){(uint16_t)(f->height - 1 - run.row), (uint16_t)(f->width - run.end),
                                     (uint16_t)(f->width - run.first)}
                       : run;
}
