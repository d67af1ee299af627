#include "bake/detail/page.h"

#include "bake/detail/paint.h"
#include "image/bc_encode.h"
#include "texel/bc_decode.h"

bool detail_paint_page(const detail_plan *plan, uint32_t page, const detail_canvas *canvas, kiln_error *err) {
    const detail_inputs *inputs = &plan->inputs;
    bool ok = true;
#pragma omp parallel for schedule(dynamic)
    for (uint32_t i = 0; i < inputs->count; i++) {
        kiln_error fault;
        if (inputs->items[i].part.page == page &&
            !detail_paint(&inputs->items[i], plan->record.padding, canvas, &fault))
#pragma omp critical
            ok = fail(err, fault.status, "%s", fault.message);
    }
    return ok;
}

static uint64_t squares_lost(const bc_source *source, uint32_t channels, const uint8_t *blocks,
                             const kiln_detail_part *part) {
    size_t stride = bc_source_channels(source->format), width = source->width;
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) if (part->crop.height > 64)
    for (size_t y = part->at[1]; y < part->at[1] + part->crop.height; y += 4)
        for (size_t x = part->at[0]; x < part->at[0] + part->crop.width; x += 4) {
            uint8_t decoded[16][4];
            bc_decode_block(source->format, blocks + (y / 4 * (width / 4) + x / 4) * texel_unit_bytes(source->format),
                            decoded);
            for (uint32_t c = 0; c < channels; c++)
                for (size_t i = 0; i < 16; i++) {
                    int miss = decoded[i][c] - source->texels[((y + i / 4) * width + x + i % 4) * stride + c];
                    sum += (uint32_t)(miss * miss);
                }
        }
    return sum;
}

static bool compress_map(const detail_canvas *canvas, uint32_t map, arena *memory, ktx2_image *image, kiln_error *err) {
    *image = (ktx2_image){DETAIL_MAPS[map].compressed, canvas->width, canvas->height, .level_count = DETAIL_LEVELS};
    for (uint32_t level = 0; level < DETAIL_LEVELS; level++) {
        uint8_t *blocks = ARENA_NEW(memory, uint8_t, ktx2_level_bytes(image, level), err);
        if (!blocks)
            return false;
        bc_encode(
            &(bc_source){image->format, canvas->width >> level, canvas->height >> level, canvas->levels[map][level]},
            blocks);
        image->levels[level] = blocks;
    }
    return true;
}

static bool write_map(const detail_canvas *canvas, uint32_t page, uint32_t map, store_draft *draft,
                      const detail_record *record, detail_loss *loss, kiln_error *err) {
    arena scratch = {0};
    ktx2_image image;
    byte_span file;
    const char *name = arena_format(&scratch, err, DETAIL_PAGE_NAME, page, DETAIL_MAPS[map].name);
    bool ok = name && compress_map(canvas, map, &scratch, &image, err) && ktx2_write(&scratch, &image, &file, err) &&
              store_add(draft, name, file.data, file.size, &record->files[page * KILN_DETAIL_MAP_COUNT + map], err);
    const bc_source source = {DETAIL_MAPS[map].compressed, canvas->width, canvas->height, canvas->levels[map][0]};
    for (uint32_t i = 0; ok && i < record->atlas->part_count; i++)
        if (record->atlas->parts[i].page == page)
            loss->squares[map] +=
                squares_lost(&source, DETAIL_MAPS[map].channels, image.levels[0], &record->atlas->parts[i]);
    arena_release(&scratch);
    return ok;
}

bool detail_bake_page(const detail_plan *plan, uint32_t page, store_draft *draft, detail_loss *loss, kiln_error *err) {
    const detail_inputs *inputs = &plan->inputs;
    arena scratch = {0};
    detail_canvas canvas;
    bool ok = detail_canvas_open(&canvas, plan->atlas.width, plan->atlas.height, false, &scratch, err) &&
              detail_paint_page(plan, page, &canvas, err);
    for (uint32_t map = 0; ok && map < KILN_DETAIL_MAP_COUNT; map++)
        ok = write_map(&canvas, page, map, draft, &plan->record, loss, err);
    for (const detail_input *input = inputs->items; input < inputs->items + inputs->count; input++)
        if (input->part.page == page)
            loss->texels += (uint64_t)input->part.crop.width * input->part.crop.height;
    arena_release(&scratch);
    return ok;
}
