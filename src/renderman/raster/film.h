/* From samples to image files. */
#pragma once

#include "image/image.h"
#include "renderman/scene/session.h"

enum { FILM_MOST_SAMPLES = 16, FILM_WIDEST_FILTER = 8, FILM_MOST_DISPLAYS = 16 };

typedef enum filter_kind {
    FILTER_BOX,
    FILTER_TRIANGLE,
    FILTER_CATMULL_ROM,
    FILTER_GAUSSIAN,
    FILTER_SINC,
    FILTER_MITCHELL,
    FILTER_BLACKMAN_HARRIS
} filter_kind;
#define FILTER_NAMES "box triangle catmull-rom gaussian sinc mitchell blackman-harris"

/* stored = clamp(round(zero + (one - zero) * value + noise)); floats are stored when `one` is 0. */
typedef struct quantizer {
    float zero, one, min, max, dither;
} quantizer;

typedef enum display_format { DISPLAY_TIFF, DISPLAY_PNG, DISPLAY_EXR } display_format;
typedef enum display_mode { DISPLAY_RGB, DISPLAY_RGBA, DISPLAY_ALPHA, DISPLAY_DEPTH } display_mode;
#define DISPLAY_MODE_NAMES "rgb rgba a z"

typedef struct display {
    const char *path;
    location where;
    display_format format;
    display_mode mode;
    bool has_quantizer; /* of its own */
    quantizer levels;
} display;

typedef struct film_options {
    uint32_t samples[2]; /* in a pixel, along x and y */
    filter_kind filter;
    float filter_width[2];
    float crop[4]; /* left, right, top and bottom, from 0 to 1 */
    float gain, gamma;
    quantizer color_levels, depth_levels;
    uint32_t display_count;
    display displays[FILM_MOST_DISPLAYS];
} film_options;

film_options film_defaults(void);

/* From `low` up to, but not including, `high`, along x and y. */
typedef struct int_box {
    int32_t low[2], high[2];
} int_box;

typedef struct film_axis {
    int32_t samples, total; /* in a pixel, and across the uncropped image */
    int32_t margin;         /* samples beyond a pixel's own that its filter reaches, on each side */
    float weights[FILM_MOST_SAMPLES * (FILM_WIDEST_FILTER + 2)];
} film_axis;

typedef struct film {
    const film_options *options;
    int_box pixels; /* that are kept */
    film_axis axes[2];
    struct film_layer {
        quantizer levels;
        image_pixels image;
    } layers[FILM_MOST_DISPLAYS];
} film;

bool film_start(arena *memory, const film_options *options, uint32_t width, uint32_t height, film *f, kiln_error *err);
/* The samples that some pixels need: none lies outside the image, whose border is therefore not darkened. */
int_box film_samples_for(const film *f, int_box pixels);

/* Rows of the samples in `area`. */
typedef struct sample_block {
    int_box area;
    float (*rgba)[4]; /* colour times alpha */
    float *depth;
} sample_block;

enum { FILM_WIDEST_BUCKET = 64 };
/* Filters and stores some pixels, at most FILM_WIDEST_BUCKET across. Threads may develop different pixels at once. */
void film_develop(const film *f, int_box pixels, const sample_block *samples);
/* Whether pixels that show nothing are stored as zeros, and so need not be developed. */
bool film_starts_blank(const film *f);
/* Refuses displays that would replace what they must not. */
bool film_claim(const film_options *options, session *run, kiln_error *err);
bool film_write(const film *f, session *run, kiln_error *err);
