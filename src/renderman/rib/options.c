/* The camera, the film and the other settings of a frame. */
#include "renderman/rib/reader.h"

#include <strings.h>

enum { MOST_CHANNELS = 1024 };

rib_options default_options(void) {
    return (rib_options){{640, 480, .zoom = 1, .near = 1e-6f, .far = 1e30f},
                         .pixel_aspect = 1,
                         .film = film_defaults(),
                         .max_depth = 5,
                         .max_diffuse_depth = 1};
}

bool settle_view(const rib_reader *rib, const rib_request *r, camera_view *view) {
    const rib_options *o = &rib->options;
    *view = o->view;
    float whole = (float)view->width * o->pixel_aspect / (float)view->height,
          aspect = o->frame_aspect ? o->frame_aspect : whole;
    if (aspect < whole) /* the largest frame of that shape that the format holds */
        view->width = (uint32_t)maxf(roundf((float)view->width * aspect / whole), 1);
    else
        view->height = (uint32_t)maxf(roundf((float)view->height * whole / aspect), 1);
    float x = maxf(aspect, 1), y = maxf(1 / aspect, 1);
    if (!o->has_window)
        memcpy(view->window, (const float[]){-x, x, -y, y}, sizeof view->window);
    view->from_world = rib->transform;
    return isnormal(matrix_invert(&view->from_world, &view->to_world)) ||
           request_fail(r, "the camera's transform flattens space");
}

static bool format(rib_reader *rib, rib_request *r) {
    rib_options *o = &rib->options;
    if (!take_integer(r, "the width", 1, IMAGE_LONGEST_SIDE, &o->view.width) ||
        !take_integer(r, "the height", 1, IMAGE_LONGEST_SIDE, &o->view.height) ||
        (request_has_more(r) && !take_numbers(r, "the pixel's aspect ratio", 1, &o->pixel_aspect)))
        return false;
    o->pixel_aspect = o->pixel_aspect > 0 ? clampf(o->pixel_aspect, 1e-6f, 1e6f) : 1;
    return (uint64_t)o->view.width * o->view.height <= IMAGE_MOST_PIXELS ||
           request_fail(r, "an image has at most %d pixels", IMAGE_MOST_PIXELS);
}

static bool frame_aspect_ratio(rib_reader *rib, rib_request *r) {
    float *aspect = &rib->options.frame_aspect;
    return take_numbers(r, "the ratio", 1, aspect) &&
           ((*aspect > 1e-6f && *aspect < 1e6f) || request_fail(r, "the ratio must be above 0"));
}

static bool screen_window(rib_reader *rib, rib_request *r) {
    float *w = rib->options.view.window;
    rib->options.has_window = true;
    return take_numbers(r, "left, right, bottom and top", 4, w) &&
           ((isnormal(w[1] - w[0]) && isnormal(w[3] - w[2])) || request_fail(r, "the window has no area"));
}

static bool crop_window(rib_reader *rib, rib_request *r) {
    float *c = rib->options.film.crop;
    return take_numbers(r, "left, right, top and bottom", 4, c) &&
           ((c[0] < c[1] && c[2] < c[3]) || request_fail(r, "the window has no area"));
}

static bool projection(rib_reader *rib, rib_request *r) {
    int kind = 0;
    float fov = 90;
    if (!take_choice(r, "the projection", "orthographic perspective", &kind))
        return false;
    for (rib_parameter p = {0}; request_has_more(r);)
        if (!take_parameter(rib, r, &p) ||
            !(same_text(p.name, "fov") ? parameter_numbers(r, &p, 1, &fov) : ignore_parameter(rib, r, NULL, &p)))
            return false;
    if (!(fov > 1e-6f && fov < 180))
        return request_fail(r, "\"fov\" must be between 0 and 180 degrees");
    rib->options.view.perspective = kind;
    rib->options.view.zoom = kind ? (float)(1 / tan(fov * M_PI / 360)) : 1;
    return true;
}

static bool clipping(rib_reader *rib, rib_request *r) {
    float range[2];
    if (!take_numbers(r, "the near and far distances", 2, range))
        return false;
    rib->options.view.near = maxf(range[0], 1e-10f), rib->options.view.far = range[1];
    return (range[0] >= 0 && rib->options.view.near < range[1]) ||
           request_fail(r, "near must be 0 or more, and less than far");
}

static bool pixel_samples(rib_reader *rib, rib_request *r) {
    float counts[2];
    if (!take_numbers(r, "the samples along x and y", 2, counts))
        return false;
    if (maxf(counts[0], counts[1]) > FILM_MOST_SAMPLES)
        return request_fail(r, "a pixel has at most %d samples each way", FILM_MOST_SAMPLES);
    for (int axis = 0; axis < 2; axis++)
        rib->options.film.samples[axis] = (uint32_t)maxf(roundf(counts[axis]), 1);
    return true;
}

static bool pixel_filter(rib_reader *rib, rib_request *r) {
    float *width = rib->options.film.filter_width;
    int kind = 0;
    if (!take_choice(r, "the filter", FILTER_NAMES " separable-catmull-rom", &kind) ||
        !take_numbers(r, "the filter's width and height", 2, width))
        return false;
    rib->options.film.filter = kind > FILTER_BLACKMAN_HARRIS ? FILTER_CATMULL_ROM : (filter_kind)kind;
    return (minf(width[0], width[1]) > 0 && maxf(width[0], width[1]) <= FILM_WIDEST_FILTER) ||
           request_fail(r, "a filter's width must be above 0 and at most %d", FILM_WIDEST_FILTER);
}

static bool exposure(rib_reader *rib, rib_request *r) {
    film_options *f = &rib->options.film;
    return take_numbers(r, "the gain", 1, &f->gain) && take_numbers(r, "the gamma", 1, &f->gamma) &&
           (f->gamma > 0 || request_fail(r, "the gamma must be above 0"));
}

static bool check_levels(const rib_request *r, const quantizer *q) {
    return q->one == 0 || (q->min >= 0 && q->min <= q->max && q->max <= 65535) ||
           request_fail(r, "the range must lie within 0 to 65535; use zeros for floats");
}

static bool quantize(rib_reader *rib, rib_request *r) {
    int kind = 0;
    float v[4];
    if (!take_choice(r, "what is quantized", "z rgba rgb", &kind) ||
        !take_numbers(r, "one, min, max and the dither", 4, v))
        return false;
    quantizer *levels = kind ? &rib->options.film.color_levels : &rib->options.film.depth_levels;
    *levels = (quantizer){0, v[0], v[1], v[2], v[3]};
    return check_levels(r, levels);
}

static bool take_display_parameters(rib_reader *rib, rib_request *r, display *d) {
    float dither = 0, v[4] = {0};
    for (rib_parameter p = {0}; request_has_more(r);) {
        if (!take_parameter(rib, r, &p))
            return false;
        int which = word_index("quantize dither", p.name);
        d->has_quantizer |= which == 0;
        if (!(which < 0 ? ignore_parameter(rib, r, NULL, &p)
                        : parameter_numbers(r, &p, which ? 1 : 4, which ? &dither : v)))
            return false;
    }
    d->levels = (quantizer){v[0], v[1], v[2], v[3], dither};
    return check_levels(r, &d->levels);
}

static display_format format_for(const char *name, const char *driver) {
    if (has_extension(name, ".tif") || has_extension(name, ".tiff"))
        return DISPLAY_TIFF;
    if (has_extension(name, ".png"))
        return DISPLAY_PNG;
    if (has_extension(name, ".exr") || strstr(driver, "exr"))
        return DISPLAY_EXR;
    return same_text(driver, "png") ? DISPLAY_PNG : DISPLAY_TIFF;
}

static bool add_display(rib_reader *rib, rib_request *r) {
    film_options *f = &rib->options.film;
    const char *name = "", *driver = "", *mode = "";
    if (!take_text(r, "a file name", &name) || !take_text(r, "a driver such as \"file\"", &driver) ||
        !take_text(r, "a mode such as \"rgb\"", &mode))
        return false;
    f->display_count = name[0] == '+' ? f->display_count : 0;
    name += name[0] == '+';
    int mode_index = word_index(DISPLAY_MODE_NAMES, mode);
    if (mode_index < 0 || word_index("file tiff tif png exr openexr zfile", driver) < 0) {
        if (same_text(driver, "framebuffer"))
            report(rib->run.callbacks, KILN_MESSAGE_NOTE,
                   "%s:%u: the framebuffer Display is skipped; Kiln opens no window", r->where.file, r->where.line);
        else
            session_warn(&rib->run, r->where, "the Display \"%s\" is skipped: the %s \"%s\" is not supported", name,
                         mode_index < 0 ? "mode" : "driver", mode_index < 0 ? mode : driver);
        r->next = r->count;
        return true;
    }
    if (f->display_count == FILM_MOST_DISPLAYS)
        return request_fail(r, "a frame has at most %d displays", FILM_MOST_DISPLAYS);
    display *d = &f->displays[f->display_count++];
    *d = (display){session_output(&rib->run, &rib->run.memory, name, r->err), r->where, format_for(name, driver),
                   (display_mode)mode_index};
    return d->path && take_display_parameters(rib, r, d);
}

static bool add_display_channel(rib_reader *rib, rib_request *r) {
    rib_options *o = &rib->options;
    const char *text = "";
    rib_parameter p = {0};
    if (!take_text(r, "a declaration such as \"varying color BakeCol\"", &text) ||
        !parse_parameter_name(rib, r, text, &p))
        return false;
    if (p.declared.type == SL_VOID || p.declared.type == SL_STRING)
        return request_fail(r, "\"%s\" needs a type other than string, as in \"varying color %s\"", p.name, p.name);
    for (uint32_t i = 0; i < o->channel_count; i++)
        if (o->channels[i].name == p.name)
            return o->channels[i].floats == p.declared.floats
                       ? ignore_parameters(rib, r)
                       : request_fail(r, "\"%s\" was declared before, with another size", p.name);
    if (o->channel_count == MOST_CHANNELS)
        return request_fail(r, "a frame has at most %d channels", MOST_CHANNELS);
    display_channel *added = ARENA_APPEND(&rib->run.memory, o->channels, o->channel_count, r->err);
    if (added)
        *added = (display_channel){p.name, p.declared.type, p.declared.floats};
    return added && ignore_parameters(rib, r);
}

static bool set_option(rib_reader *rib, rib_request *r, const char *group, const rib_parameter *p) {
    int path = same_text(group, "searchpath") ? word_index("shader texture archive resource", p->name) : -1;
    int depth = same_text(group, "trace") ? word_index("maxdepth maxdiffusedepth", p->name) : -1;
    if (path >= 0) {
        const char *list = "";
        bool ok = parameter_text(r, p, &list);
        for (int kind = 0; kind < SEARCH_KINDS; kind++)
            ok = ok && ((path != kind && path != SEARCH_KINDS) ||
                        session_set_path(&rib->run, (search_kind)kind, list, r->err));
        return ok;
    }
    if (depth < 0)
        return ignore_parameter(rib, r, group, p);
    r->next--;
    return take_integer(r, p->name, 0, DEEPEST_RAYS, depth ? &rib->options.max_diffuse_depth : &rib->options.max_depth);
}

static bool option(rib_reader *rib, rib_request *r) {
    const char *group = "";
    if (!take_text(r, "a name such as \"searchpath\"", &group))
        return false;
    for (rib_parameter p = {0}; request_has_more(r);)
        if (!take_parameter(rib, r, &p) || !set_option(rib, r, group, &p))
            return false;
    return true;
}

static bool version(rib_reader *rib, rib_request *r) {
    float number;
    (void)rib;
    return take_numbers(r, "a number", 1, &number);
}

const request_handler option_requests[] = {
    {"Format", format, BEFORE_WORLD},
    {"FrameAspectRatio", frame_aspect_ratio, BEFORE_WORLD},
    {"ScreenWindow", screen_window, BEFORE_WORLD},
    {"CropWindow", crop_window, BEFORE_WORLD},
    {"Projection", projection, BEFORE_WORLD},
    {"Clipping", clipping, BEFORE_WORLD},
    {"PixelSamples", pixel_samples, BEFORE_WORLD},
    {"PixelFilter", pixel_filter, BEFORE_WORLD},
    {"Exposure", exposure, BEFORE_WORLD},
    {"Quantize", quantize, BEFORE_WORLD},
    {"Display", add_display, BEFORE_WORLD},
    {"DisplayChannel", add_display_channel, BEFORE_WORLD},
    {"Option", option},
    {"Declare", request_declare},
    {"version", version},
    {0},
};
