/* An adaptive volume's cells come and go, and no file, however well signed, sends a sampler astray. */
#include "artifact/folder.h"
#include "artifact/probe_tree.h"
#include "base/vec3_array.h"
#include "support/testing.h"

#include <kiln/read.h>

enum { CELLS = 2, ANCHORS = 1, HALF_ONE = 0x3c00, HALF_TWO = 0x4000 };

/* A cube of 2 m. Its first voxel is a cell of its own, with a wall across z; the second is another cell. */
typedef struct made {
    kiln_probes volume;
    kiln_probe_tree tree;
    kiln_probe_cell cells[CELLS];
    kiln_probe_brick index;
    uint32_t roots[CELLS], starts[3];
    kiln_probe_cut cut;
    kiln_probe_zone zones[2];
    kiln_packed_probe light[2], entry;
    kiln_light lamp;
} made;

static made *make(void) {
    static const float NOON = 12, ONE = 1;
    made *m = ARENA_NEW(test_memory(), made, 1, NULL);
    *m = (made){
        .volume = {PROBE_TREE_SCHEMA, 1, .grid = {{0, 0, 0}, {2, 2, 2}, 0.5f}, ANCHORS, &NOON, .light_count = 1,
                   .lights = &m->lamp, .tree = &m->tree},
        .tree = {{0, 0, 0}, 2, 0.001f, 1, CELLS, &m->index, m->cells},
        .cells = {{{0, 0, 0},
                   {1, 1, 1},
                   0,
                   1,
                   0,
                   1,
                   2,
                   2,
                   1,
                   m->light,
                   &m->entry,
                   m->starts,
                   m->roots,
                   NULL,
                   &m->cut,
                   m->zones},
                  {{1, 0, 0}, {2, 1, 1}, 0, 1, 0, 0, 1, 1, 0, m->light + 1, .roots = m->roots + 1, .zones = m->zones}},
        .index = {{link_to(KILN_LINK_ZONE, 0), link_to(KILN_LINK_ZONE, KILN_CELL_MOST_ROOTS)}},
        .roots = {link_to(KILN_LINK_CUT, 0), link_to(KILN_LINK_ZONE, 0)},
        .starts = {0, 0, 1},
        .cut = {.behind = link_to(KILN_LINK_ZONE, 0), .in_front = link_to(KILN_LINK_ZONE, 1)},
        .zones = {{{0}}, {{1, 1, 1, 1, 1, 1, 1, 1}}},
        .light = {{{HALF_ONE, HALF_ONE, HALF_ONE}}, {{HALF_TWO, HALF_TWO, HALF_TWO}}},
        .entry = {{HALF_ONE, 0, 0}},
        .lamp = {"lamp", &ONE}};
    return m;
}

static bool write_to(const char *folder, const made *m, kiln_error *err) {
    return probe_tree_write(&(store_target){&probes_kind, folder, digest_of("", 0), .force = true}, &m->volume, err);
}

static const char *new_place(void) { return path_join(test_memory(), test_folder(), "volume", NULL); }

/* The red of the light on a floor, or -1 where there is no answer. */
static float red_at(const kiln_probes *volume, float x, float z) {
    float rgb[3];
    bool answered =
        kiln_probes_sample(&(kiln_probe_lighting){volume}, (float[]){x, 0.5f, z}, (float[]){0, 1, 0}, 12, rgb);
    return answered ? rgb[0] : -1;
}

static void cells_are_loaded_and_dropped_alone(void **state) {
    (void)state;
    kiln_error err;
    kiln_source source = {new_place()};
    assert_ok(write_to(source.folder, make(), &err), err);
    kiln_probes *volume = kiln_probes_open_index(&source, &err);
    assert_ok(volume, err);
    assert_near(red_at(volume, 0.5f, 0.2f), -1, 0);
    assert_ok(kiln_probes_load_cell(volume, 1, &source, &err), err);
    assert_near(red_at(volume, 0.5f, 0.2f), -1, 0);
    assert_near(red_at(volume, 1.5f, 0.2f), 2, 1e-6);
    assert_ok(kiln_probes_load_cell(volume, 0, &source, &err) && kiln_probes_load_cell(volume, 0, &source, &err), err);
    assert_near(red_at(volume, 0.5f, 0.49f), 1, 1e-6);
    assert_near(red_at(volume, 0.5f, 0.51f), 3, 1e-6);

    kiln_probes_drop_cell(volume, 1);
    kiln_probes_drop_cell(volume, CELLS);
    kiln_probes *folded = kiln_probes_fold(volume, &(kiln_levels){{{4, 4, 4}}}, &err);
    assert_ok(folded, err);
    assert_near(red_at(folded, 0.5f, 0.51f), 6, 1e-6);
    assert_near(red_at(folded, 1.5f, 0.2f), -1, 0);
    assert_refused(kiln_probes_load_cell(folded, 1, &source, &err), err, "no cell 1");
    assert_refused(kiln_probes_load_cell(volume, CELLS, &source, &err), err, "no cell 2");
    kiln_probes_free(folded);
    kiln_probes_free(volume);
}

static void a_cell_of_a_later_bake_is_refused(void **state) {
    (void)state;
    kiln_error err;
    kiln_source source = {new_place()};
    made *m = make();
    assert_ok(write_to(source.folder, m, &err), err);
    kiln_probes *volume = kiln_probes_open_index(&source, &err);
    m->light[0].mean[0] = HALF_TWO;
    assert_ok(volume && write_to(source.folder, m, &err), err);
    assert_refused(kiln_probes_load_cell(volume, 0, &source, &err), err, "cell-0000.bin");
    assert_near(red_at(volume, 0.5f, 0.2f), -1, 0);
    assert_ok(kiln_probes_load_cell(volume, 1, &source, &err), err);
    kiln_probes_free(volume);
}

/* The store reads back what it writes, so writing meets the reader's every check. */
#define ASSERT_HARM_IS_REFUSED(harm, words)                                                                            \
    do {                                                                                                               \
        made *m = make();                                                                                              \
        (harm);                                                                                                        \
        assert_refused(write_to(new_place(), m, &err), err, words);                                                    \
    } while (0)

static void links_and_light_are_checked(void **state) {
    (void)state;
    kiln_error err;
    ASSERT_HARM_IS_REFUSED(m->index.links[5] = link_to(KILN_LINK_BRICK, 0), "the index has a link");
    ASSERT_HARM_IS_REFUSED(m->index.links[5] = link_to(KILN_LINK_CUT, 0), "the index has a link");
    ASSERT_HARM_IS_REFUSED(m->index.links[5] = link_to(KILN_LINK_ZONE, 1), "the index has a link");
    ASSERT_HARM_IS_REFUSED(m->index.links[5] = link_to(KILN_LINK_ZONE, CELLS * KILN_CELL_MOST_ROOTS),
                           "the index has a link");
    ASSERT_HARM_IS_REFUSED(m->cut.behind = link_to(KILN_LINK_CUT, 0), "a link that is out of order");
    ASSERT_HARM_IS_REFUSED(m->cut.behind = link_to(KILN_LINK_BRICK, 0), "a link that is out of order");
    ASSERT_HARM_IS_REFUSED(m->cut.behind = link_to(KILN_LINK_ZONE, 2), "a link that is out of order");
    ASSERT_HARM_IS_REFUSED(m->roots[0] = link_to(KILN_LINK_ZONE, 0), "that no link leads to");
    ASSERT_HARM_IS_REFUSED(m->zones[1].probes[7] = 2, "a probe that it does not hold");
    ASSERT_HARM_IS_REFUSED(m->starts[1] = 2, "switchable lights that are out of order");
    ASSERT_HARM_IS_REFUSED(m->light[1].mean[2] = HALF_INFINITY, "not finite");
    ASSERT_HARM_IS_REFUSED(m->light[0].mean[0] |= HALF_SIGN, "negative");
    ASSERT_HARM_IS_REFUSED(m->entry.tag = 1 << 7, "a lamp that is not listed");
    ASSERT_HARM_IS_REFUSED(m->tree.side = 0, "tree.side");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(cells_are_loaded_and_dropped_alone),
                                       cmocka_unit_test(a_cell_of_a_later_bake_is_refused),
                                       cmocka_unit_test(links_and_light_are_checked)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
