#include "renderman/cubic_basis.h"

#include "renderman/scanner.h"

#define SIXTH (1.0f / 6)

const cubic_basis *cubic_basis_named(const char *name, kiln_error *err) {
    static const char names[] = "bezier b-spline catmull-rom hermite power linear";
    static const cubic_basis bases[] = {
        {{-1, 3, -3, 1, 3, -6, 3, 0, -3, 3, 0, 0, 1, 0, 0, 0}, 3},
        {{-SIXTH, 0.5f, -0.5f, SIXTH, 0.5f, -1, 0.5f, 0, -0.5f, 0, 0.5f, 0, SIXTH, 4 * SIXTH, SIXTH, 0}, 1},
        {{-0.5f, 1.5f, -1.5f, 0.5f, 1, -2.5f, 2, -0.5f, -0.5f, 0, 0.5f, 0, 0, 1, 0, 0}, 1},
        {{2, 1, -2, 1, -3, -2, 3, -1, 0, 1, 0, 0, 1, 0, 0, 0}, 2},
        {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}, 4},
        {{0, 0, 0, 0, 0, 0, 0, 0, 0, -1, 1, 0, 0, 1, 0, 0}, 1},
    };
    int index = word_index(names, same_text(name, "bspline") ? "b-spline" : name);
    if (index < 0)
        fail(err, KILN_BAD_INPUT, "unknown basis \"%s\"; the bases are %s", name, names);
    return index < 0 ? NULL : &bases[index];
}
