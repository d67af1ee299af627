/* Running the requests of a file, and the public entry point. */
#include "base/threads.h"
#include "renderman/rib/reader.h"
#include "renderman/shade/shading.h"

#include <kiln/render.h>
#include <stdlib.h>
#include <strings.h>

enum { MOST_ARCHIVES = 1 << 18 };
static const size_t LARGEST_FILE = (size_t)4 << 30;

static const char UNSUPPORTED[] =
    "Atmosphere Interior Exterior Imager Hider DepthOfField Shutter PixelVariance RelativeDetail ColorSamples Curves "
    "Points Blobby Geometry TrimCurve Bound Detail DetailRange GeometricApproximation Deformation ClippingPlane "
    "ErrorHandler MakeShadow MakeBump MakeCubeFaceEnvironment Resource ResourceBegin ResourceEnd System";

static const request_handler *find_handler(const char *name, int (*compare)(const char *, const char *)) {
    static const request_handler *const lists[] = {block_requests,     transform_requests, mesh_requests,
                                                   attribute_requests, shader_requests,    patch_requests,
                                                   option_requests,    file_requests};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const request_handler *h = lists[i]; h->name; h++)
            if ((h->name[0] | 32) == (name[0] | 32) && compare(h->name, name) == 0)
                return h;
    return NULL;
}

static bool refuse_unknown(rib_reader *rib, const rib_request *r) {
    if (word_index(UNSUPPORTED, r->name) >= 0) {
        session_warn(&rib->run, r->where, "%s is not supported, and is skipped", r->name);
        return true;
    }
    const request_handler *alike = find_handler(r->name, strcasecmp);
    if (alike)
        return fail_at(r->err, r->where, "unknown request %s; it is spelt %s", r->name, alike->name);
    return fail_at(r->err, r->where, "the request %s is unknown or not supported", r->name);
}

static bool run_request(rib_reader *rib, rib_request *r) {
    const request_handler *handler = find_handler(r->name, strcmp);
    bool in_motion = rib->block_count && rib->blocks[rib->block_count - 1].kind == BLOCK_MOTION;
    if (in_motion && !same_text(r->name, "MotionEnd") && rib->motion_requests++)
        return true;
    if (!handler)
        return refuse_unknown(rib, r);
    if (handler->place == BEFORE_WORLD && rib->world)
        return request_fail(r, "this must come before WorldBegin");
    if (handler->place == IN_WORLD_OR_OBJECT && !rib->world && !rib->object)
        return request_fail(r, "this must come between WorldBegin and WorldEnd");
    if (!handler->run(rib, r))
        return error_locate(r->err, r->where);
    if (!request_has_more(r))
        return true;
    r->next++;
    return request_fail(r, "this argument is one too many");
}

static bool run_text(rib_reader *rib, byte_span text, const char *path, kiln_error *err) {
    scanner s;
    bool ok = scanner_start(&s, text, path, err);
    for (bool more = ok; more;) {
        arena memory = {0};
        rib_request r = {&memory, err};
        ok = request_read(&s, &r) && (!r.name[0] || run_request(rib, &r));
        more = ok && r.name[0];
        arena_release(&memory);
    }
    return ok;
}

static bool enter_file(rib_reader *rib, arena *scratch, const char *path, kiln_error *err) {
    const char *real = path_resolve(scratch, path, err);
    if (!real)
        return false;
    for (uint32_t i = 0; i < rib->archive_depth; i++)
        if (same_text(rib->archives[i], real))
            return fail(err, KILN_BAD_INPUT, "the archive %s includes itself", path);
    if (rib->archive_depth == RIB_DEEPEST_ARCHIVE || ++rib->archive_count > MOST_ARCHIVES)
        return fail(err, KILN_BAD_INPUT, "archives go more than %d deep, or are read more than %d times",
                    RIB_DEEPEST_ARCHIVE, MOST_ARCHIVES);
    rib->archives[rib->archive_depth++] = real;
    return true;
}

bool reader_run_file(rib_reader *rib, const char *path, kiln_error *err) {
    arena scratch = {0};
    byte_span text;
    const char *lasting = strings_keep(&rib->run.strings, path, err);
    bool ok = lasting && ledger_read(&rib->run.files, path, err) &&
              file_read(&scratch, path, LARGEST_FILE, &text, err) && enter_file(rib, &scratch, path, err);
    if (ok) {
        ok = run_text(rib, text, lasting, err);
        rib->archive_depth--;
    }
    arena_release(&scratch);
    return ok;
}

bool reader_start(rib_reader *rib, kiln_error *err) {
    rib->options = default_options();
    rib->state.look = attributes_default();
    rib->state.bases[0] = rib->state.bases[1] = *cubic_basis_named("bezier", NULL);
    rib->transform = matrix_identity();
    return session_start(&rib->run, shading_natives, err) &&
           (rib->names = ARENA_NEW(&rib->run.memory, named *, STRINGS_MOST, err)) && declare_standard_names(rib, err);
}

void reader_release(rib_reader *rib) {
    free_surfaces(&rib->world_surfaces);
    free_surfaces(&rib->lasting_surfaces);
    arena_release(&rib->world_memory);
    session_release(&rib->run);
}

bool kiln_render(const kiln_render_desc *desc, kiln_error *err) {
    if (!desc->rib)
        return fail(err, KILN_BAD_INPUT, "no RIB file was named");
    rib_reader *rib = calloc(1, sizeof *rib);
    if (!rib)
        return fail(err, KILN_OUT_OF_MEMORY, "out of memory");
    int threads_before = threads_enter(desc->threads);
    rib->run.callbacks = &desc->callbacks;
    rib->run.out = desc->out && desc->out[0] ? desc->out : ".";
    bool ok = (rib->run.home = path_parent(&rib->run.memory, desc->rib, err)) && reader_start(rib, err) &&
              reader_run_file(rib, desc->rib, err) && check_blocks_closed(rib, err);
    if (ok && !rib->world_count)
        report(&desc->callbacks, KILN_MESSAGE_NOTE, "%s has no WorldBegin, so no frame was rendered", desc->rib);
    threads_leave(threads_before);
    reader_release(rib);
    free(rib);
    return ok;
}
