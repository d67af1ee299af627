/* The requests that begin and end something. */
#include "renderman/rib/reader.h"

static const char *const block_names[] = {"Frame", "World", "Attribute", "Transform", "Object", "Motion", "Solid"};

static bool begin(rib_reader *rib, const rib_request *r, block_kind kind) {
    if (rib->block_count == RIB_DEEPEST_BLOCK)
        return request_fail(r, "blocks are nested more than %d deep", RIB_DEEPEST_BLOCK);
    rib->blocks[rib->block_count++] = (open_block){kind, r->where, rib->state, rib->transform};
    return true;
}

static bool end(rib_reader *rib, const rib_request *r, block_kind kind) {
    if (!rib->block_count)
        return request_fail(r, "there is no %sBegin for it", block_names[kind]);
    const open_block *block = &rib->blocks[rib->block_count - 1];
    if (block->kind != kind)
        return request_fail(r, "the %sBegin on line %u must be ended first", block_names[block->kind],
                            block->where.line);
    rib->block_count--;
    if (kind != BLOCK_MOTION)
        rib->transform = block->transform;
    if (kind != BLOCK_MOTION && kind != BLOCK_TRANSFORM)
        rib->state = block->state;
    return true;
}

bool check_blocks_closed(const rib_reader *rib, kiln_error *err) {
    if (!rib->block_count)
        return true;
    const open_block *block = &rib->blocks[rib->block_count - 1];
    return fail_at(err, block->where, "this %sBegin has no %sEnd", block_names[block->kind], block_names[block->kind]);
}

static bool frame_begin(rib_reader *rib, rib_request *r) {
    float number;
    if (rib->block_count)
        return request_fail(r, "a frame cannot begin inside another block");
    rib->options_before_frame = rib->options;
    return (!request_has_more(r) || take_numbers(r, "the frame's number", 1, &number)) && begin(rib, r, BLOCK_FRAME);
}

static bool frame_end(rib_reader *rib, rib_request *r) {
    if (!end(rib, r, BLOCK_FRAME))
        return false;
    rib->options = rib->options_before_frame;
    return true;
}

static bool world_begin(rib_reader *rib, rib_request *r) {
    if (rib->object)
        return request_fail(r, "a world cannot begin inside an object");
    if (!settle_view(rib, r, &rib->scene.view) || !begin(rib, r, BLOCK_WORLD))
        return false;
    rib->world = ++rib->world_count;
    rib->transform = matrix_identity();
    rib->lasting_space_count = rib->scene.space_count;
    return true;
}

static bool world_end(rib_reader *rib, rib_request *r) {
    render_scene *scene = &rib->scene;
    const rib_options *options = &rib->options;
    if (!end(rib, r, BLOCK_WORLD))
        return false;
    scene->channels = options->channels, scene->channel_count = options->channel_count;
    scene->max_depth = options->max_depth, scene->max_diffuse_depth = options->max_diffuse_depth;
    if (!options->film.display_count)
        report(rib->run.callbacks, KILN_MESSAGE_NOTE, "no Display names a file, so this frame writes no image");
    bool ok = frame_render(&rib->run, scene, &options->film, r->err);
    free_surfaces(&rib->world_surfaces);
    arena_release(&rib->world_memory);
    *scene = (render_scene){.spaces = scene->spaces, .space_count = rib->lasting_space_count};
    rib->world = rib->archive_count = rib->placed_count = 0;
    return ok;
}

static bool object_begin(rib_reader *rib, rib_request *r) {
    if (rib->object)
        return request_fail(r, "an object cannot begin inside another");
    named *entry = take_handle(rib, r);
    if (!entry || !begin(rib, r, BLOCK_OBJECT) || !(rib->object = ARENA_NEW(reader_memory(rib), rib_object, 1, r->err)))
        return false;
    entry->object = (handle){rib->object, rib->world};
    rib->transform = matrix_identity();
    rib->state.kept = &rib->look_before_object; /* a mark, which any change to the attributes removes */
    return true;
}

static bool object_end(rib_reader *rib, rib_request *r) {
    rib->object = NULL;
    return end(rib, r, BLOCK_OBJECT);
}

static bool motion_begin(rib_reader *rib, rib_request *r) {
    session_warn(&rib->run, r->where, "motion blur is not supported; each motion block gives its first pose");
    rib->motion_requests = 0;
    r->next = r->count;
    return begin(rib, r, BLOCK_MOTION);
}

static bool solid_begin(rib_reader *rib, rib_request *r) {
    session_warn(&rib->run, r->where, "solid modelling is not supported; every part of a solid is drawn whole");
    r->next = r->count;
    return begin(rib, r, BLOCK_SOLID);
}

static bool attribute_begin(rib_reader *rib, rib_request *r) { return begin(rib, r, BLOCK_ATTRIBUTE); }
static bool attribute_end(rib_reader *rib, rib_request *r) { return end(rib, r, BLOCK_ATTRIBUTE); }
static bool transform_begin(rib_reader *rib, rib_request *r) { return begin(rib, r, BLOCK_TRANSFORM); }
static bool transform_end(rib_reader *rib, rib_request *r) { return end(rib, r, BLOCK_TRANSFORM); }
static bool motion_end(rib_reader *rib, rib_request *r) { return end(rib, r, BLOCK_MOTION); }
static bool solid_end(rib_reader *rib, rib_request *r) { return end(rib, r, BLOCK_SOLID); }

const request_handler block_requests[] = {
    {"AttributeBegin", attribute_begin},
    {"AttributeEnd", attribute_end},
    {"TransformBegin", transform_begin},
    {"TransformEnd", transform_end},
    {"FrameBegin", frame_begin, BEFORE_WORLD},
    {"FrameEnd", frame_end},
    {"WorldBegin", world_begin, BEFORE_WORLD},
    {"WorldEnd", world_end},
    {"ObjectBegin", object_begin},
    {"ObjectEnd", object_end},
    {"ObjectInstance", request_object_instance, IN_WORLD_OR_OBJECT},
    {"MotionBegin", motion_begin},
    {"MotionEnd", motion_end},
    {"SolidBegin", solid_begin},
    {"SolidEnd", solid_end},
    {0},
};
