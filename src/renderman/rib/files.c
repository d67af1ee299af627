/* Archives, and the requests that make one file from another. */
#include "renderman/rib/reader.h"
#include "renderman/shade/texture_map.h"

static bool run_archive(rib_reader *rib, rib_request *r, const char *name) {
    const char *beside = path_parent(r->memory, r->where.file, r->err), *path = NULL;
    if (!beside || !session_look_for(&rib->run, r->memory, SEARCH_ARCHIVE, name, &path, r->err))
        return false;
    if (!path && (path = path_join(r->memory, beside, name, r->err)) && !path_exists(path))
        path = session_find(&rib->run, r->memory, SEARCH_ARCHIVE, name, path, r->err);
    return path && reader_run_file(rib, path, r->err);
}

static bool read_archive(rib_reader *rib, rib_request *r) {
    const char *name = "";
    return take_text(r, "a file name", &name) && ignore_parameters(rib, r) && run_archive(rib, r, name);
}

static bool procedural(rib_reader *rib, rib_request *r) {
    const char *kind = "", *name = "";
    float bound[6];
    if (!take_text(r, "the kind", &kind))
        return false;
    if (!same_text(kind, "DelayedReadArchive")) {
        session_warn(&rib->run, r->where, "Procedural \"%s\" is skipped: Kiln runs no programs or plug-ins", kind);
        r->next = r->count;
        return true;
    }
    graphics_state state = rib->state;
    matrix placement = rib->transform;
    if (!rib->world || rib->object)
        return request_fail(r, "this must come inside the world, and outside any object");
    uint32_t world = rib->world;
    bool ok = take_text(r, "a file name", &name) && take_numbers(r, "a bound", 6, bound) && run_archive(rib, r, name);
    if (ok && rib->world != world)
        return request_fail(r, "%s ends the world", name);
    rib->state = state, rib->transform = placement;
    return ok;
}

typedef struct conversion {
    const char *source, *target;
} conversion;

static bool take_files(rib_reader *rib, rib_request *r, const file_kind *made, conversion *files) {
    const char *source = "", *target = "";
    if (!take_text(r, "one file to read", &source) || !take_text(r, "the file to write", &target) ||
        !(files->source = session_find(&rib->run, r->memory, SEARCH_TEXTURE, source, NULL, r->err)) ||
        !(files->target = session_output(&rib->run, r->memory, target, r->err)))
        return false;
    if (path_is_same(files->source, files->target))
        return request_fail(r, "\"%s\" would replace the file that it is made from", target);
    return ledger_read(&rib->run.files, files->source, r->err) &&
           ledger_check(&rib->run.files, files->target, rib->run.out, made, r->err) &&
           create_parent_folder(files->target, r->err);
}

/* Shaders filter the image as they read it, so the filter for making it smaller plays no part. */
static bool make_map(rib_reader *rib, rib_request *r, conversion files, const texture_edge edges[2]) {
    const char *filter = "";
    float width[2];
    if (request_has_more(r) &&
        !(take_text(r, "a filter", &filter) && take_numbers(r, "the filter's width and height", 2, width)))
        return false;
    if (!ignore_parameters(rib, r) || !texture_map_make(files.source, files.target, edges, r->err) ||
        !ledger_wrote(&rib->run.files, files.target, r->err))
        return false;
    report(rib->run.callbacks, KILN_MESSAGE_RESULT, "%s: a texture from %s", files.target, files.source);
    return true;
}

static bool make_texture(rib_reader *rib, rib_request *r) {
    conversion files;
    int s = 0, t = 0;
    return take_files(rib, r, &TEXTURE_FILE, &files) && take_choice(r, "the wrap", TEXTURE_EDGE_NAMES, &s) &&
           take_choice(r, "the wrap", TEXTURE_EDGE_NAMES, &t) &&
           make_map(rib, r, files, (const texture_edge[]){(texture_edge)s, (texture_edge)t});
}

static bool make_environment(rib_reader *rib, rib_request *r) {
    conversion files;
    return take_files(rib, r, &TEXTURE_FILE, &files) &&
           make_map(rib, r, files, (const texture_edge[]){EDGE_PERIODIC, EDGE_CLAMP});
}

static bool make_brickmap(rib_reader *rib, rib_request *r) {
    kiln_brickmap_options options = kiln_brickmap_defaults();
    conversion files;
    if (!take_files(rib, r, &BRICKMAP_FILE, &files))
        return false;
    for (rib_parameter p = {0}; request_has_more(r);) {
        if (!take_parameter(rib, r, &p))
            return false;
        int which = word_index("maxerror radiusscale maxdepth", p.name);
        r->next -= which >= 0;
        if (!(which < 0    ? ignore_parameter(rib, r, NULL, &p)
              : which == 2 ? take_integer(r, p.name, 0, BRICK_DEEPEST, &options.max_depth)
                           : take_numbers(r, p.name, 1, which ? &options.radius_scale : &options.max_error)))
            return false;
    }
    if (!brickmap_make(files.source, files.target, rib->run.out, &options, r->err) ||
        !ledger_wrote(&rib->run.files, files.target, r->err))
        return false;
    report(rib->run.callbacks, KILN_MESSAGE_RESULT, "%s: a brickmap from %s", files.target, files.source);
    return true;
}

const request_handler file_requests[] = {
    {"ReadArchive", read_archive},   {"Procedural", procedural},
    {"MakeTexture", make_texture},   {"MakeLatLongEnvironment", make_environment},
    {"MakeBrickMap", make_brickmap}, {0},
};
