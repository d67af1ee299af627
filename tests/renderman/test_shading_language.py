import colorsys

import numpy as np
import pytest


def test_operators(studio):
    studio.check(
        {
            "1 + 2 * 3 - 4 / 8": 6.5,
            "-s - -t": lambda s, t: t - s,
            "color(1, 2, 3) * s + 1": lambda s, t: (s + 1, 2 * s + 1, 3 * s + 1),
            "2 / color(1, 2, 4)": (2, 1, 0.5),
            "vector(1, 2, 3) . vector(s, t, 1) * 2": lambda s, t: 2 * (s + 2 * t + 3),
            "vector(1, 0, 0) ^ vector(0, s, 0) + 1": lambda s, t: (1, 1, s + 1),
            "(s < t) + 2 * (s <= t) + 4 * (s > t) + 8 * (s >= t)": lambda s, t: np.select([s < t, s > t], [3, 12], 10),
            "s > 0.5 && t > 0.5 || !(s > 0)": lambda s, t: (s > 0.5) & (t > 0.5) | (s == 0),
            "color(s, 0, 0) == color(t, 0, 0)": lambda s, t: s == t,
            '("a" == "a") + 2 * ("a" != "b") + 4 * ("a" "b" == "ab")': 7,
            "s < 0.3 ? 1 : t < 0.3 ? color(2, 3, 4) : 5": lambda s, t: tuple(
                np.select([s < 0.3, t < 0.3], [1, part], 5) for part in (2, 3, 4)
            ),
            "1e-2 + .5 + 2. + 1E1": 12.51,
        }
    )


def test_maths_agrees_with_numpy(studio):
    studio.check(
        {
            "sin(40 * s - 20)": lambda s, t: np.sin(40 * s - 20),
            "cos(40 * s - 20)": lambda s, t: np.cos(40 * s - 20),
            "tan(s)": lambda s, t: np.tan(s),
            "asin(2 * s - 1)": lambda s, t: np.arcsin(2 * s - 1),
            "acos(2 * s - 1)": lambda s, t: np.arccos(2 * s - 1),
            "atan(8 * s - 4)": lambda s, t: np.arctan(8 * s - 4),
            "atan(s - 0.5, t - 0.5)": lambda s, t: np.arctan2(s - 0.5, t - 0.5),
            "exp(8 * s - 4)": lambda s, t: np.exp(8 * s - 4),
            "log(s + 0.125)": lambda s, t: np.log(s + 0.125),
            "log(100, 10)": 2,
            "pow(s, 4 * t)": lambda s, t: s ** (4 * t),
            "pow(s - 2, 3)": lambda s, t: (s - 2) ** 3,
            "sqrt(s) + inversesqrt(t + 1)": lambda s, t: np.sqrt(s) + (t + 1) ** -0.5,
            "color(floor(4 * s - 2), ceil(4 * s - 2), round(s + 0.25))": lambda s, t: (
                np.floor(4 * s - 2),
                np.ceil(4 * s - 2),
                np.floor(s + 0.75),
            ),
            "mod(s - 2, 0.75)": lambda s, t: np.mod(s - 2, 0.75),
            "color(abs(s - t), sign(s - t), step(0.5, s))": lambda s, t: (abs(s - t), np.sign(s - t), s >= 0.5),
            "color(min(s, t, 0.4), max(s, t), clamp(s, 0.2, 0.7))": lambda s, t: (
                np.minimum(np.minimum(s, t), 0.4),
                np.maximum(s, t),
                np.clip(s, 0.2, 0.7),
            ),
            "mix(color(1, 0, 0), color(0, 2, 0), s)": lambda s, t: (1 - s, 2 * s, 0),
            "smoothstep(0, 1, s)": lambda s, t: s * s * (3 - 2 * s),
            "color(radians(180), degrees(PI), ncomps)": (np.pi, 180, 3),
        },
        size=32,
    )


def test_geometric_functions(studio):
    studio.check(
        {
            "color(length(vector(3, 4, 0)), distance(point 1, point(1, 1, 3)), 0)": (5, 2, 0),
            "normalize(vector(0, 3, 4))": (0, 0.6, 0.8),
            "normalize(vector 0)": 0,
            "reflect(vector(1, -1, 0), normal(0, 1, 0))": (1, 1, 0),
            "faceforward(N, I)": (0, 0, -1),
            "faceforward(-N, I)": (0, 0, -1),
            "faceforward(vector(1, 2, 3), I, -I)": (1, 2, 3),
            "refract(vector(0.6, -0.8, 0), normal(0, 1, 0), 1 / 1.5)": (0.4, -np.sqrt(0.84), 0),
            "refract(vector(0.8, -0.6, 0), normal(0, 1, 0), 1.5)": 0,
            "color(head_on, through, brewster)": (0.04, 0.96, (1.25 / 3.25) ** 2 / 2),
            "ptlined(point 0, point(1, 0, 0), point(4, 4, 0))": 5,
            "rotate(point(2, 0, 0), PI / 2, point(1, 0, 0), point(1, 0, 1))": (1, 1, 0),
            "color(xcomp(p), ycomp(p), comp(p, 2))": (7, 2, 9),
            "comp(color(5, 6, 7), floor(2.9 * s))": lambda s, t: 5 + np.floor(2.9 * s),
        },
        setup="""float head_on, through, brewster, unused; vector R, T; point p = (1, 2, 3);
            fresnel(vector(0, -1, 0), normal(0, 1, 0), 1 / 1.5, head_on, through);
            fresnel(vector(1.5, -1, 0), normal(0, 1, 0), 1 / 1.5, brewster, unused, R, T);
            setxcomp(p, 7); setcomp(p, 2, 9)""",
    )


def test_derivatives(studio):
    studio.check(
        {
            "Du(s * s)": lambda s, t: 2 * s,
            "Dv(color(s * t, t, 1))": lambda s, t: (s, 1, 0),
            "Du(P) - dPdu + Dv(P)": (0, 2, 0),
            "Deriv(3 * s, 2 * s)": 1.5,
            'color(du, area(P), area(P, "dicing"))': (1 / 8, 1 / 16, 1 / 16),
            "normalize(calculatenormal(P + vector(0, 0, 1.5 * s)))": (-0.6, 0, 0.8),
        },
        tolerance=1e-5,
    )


def test_control_flow_differs_from_point_to_point(studio):
    studio.check(
        {
            "branch": lambda s, t: np.select([s < 0.25, s < 0.5, t < 0.5], [1, 2, 3], 4),
            "count": lambda s, t: np.ceil(8 * s),
            "evens": lambda s, t: np.ceil(np.ceil(8 * t) / 2),
            "outer": lambda s, t: np.where(s > 0.5, 1, 6),
            "touched": lambda s, t: s > 0.5,
            "changed": lambda s, t: np.where(s > 0.5, 0, 2),
            "swapped": lambda s, t: (t, s, 0),
        },
        setup="""float branch, count = 0, evens = 0, outer = 0, touched = 0, i, j, changed = s > 0.5;
            if (s < 0.25) branch = 1; else if (s < 0.5) branch = 2; else if (t < 0.5) branch = 3; else branch = 4;
            while (count < 8 * s) count += 1;
            for (i = 0; ; i++) { if (i >= 8 * t) break; if (mod(i, 2) == 1) continue; evens += 1; }
            for (i = 0; i < 2; i += 1) for (j = 0; j < 3; j += 1) { outer += 1; if (s > 0.5) break 2; }
            if (s > 0.5 && (touched = 1) > 0) {}
            if (changed) changed = 0; else changed = 2;
            color swapped = color(s, t, 0); swapped = color(swapped[1], swapped[0], 0)""",
    )


def test_functions(studio):
    studio.check(
        {
            "early(s)": lambda s, t: np.where(s < 0.5, -1, 10 * s),
            "first_above(8 * s)": lambda s, t: np.floor(8 * s) + 1,
            "twice(s) + twice(color(0, 1, 2))": lambda s, t: (2 * s, 2 * s + 20, 2 * s + 40),
            "color(doubled, captured(), across())": lambda s, t: (np.where(t > 0.5, 2 * s, s), 6, s),
            "float(pick()) + color pick()": (3, 4, 5),
        },
        functions="""float early(float x) { if (x < 0.5) return -1; return 10 * x; }
            float first_above(float x) { float i; for (i = 0; i < 99; i += 1) if (i > x) return i; return -1; }
            float twice(float x) { return 2 * x; }
            color twice(color c) { return 20 * c; }
            void double_if(output float x; float wanted) { if (!wanted) return; x *= 2; }
            float across() { extern float s; return s; }
            float pick() { return 1; }
            color pick() { return color(2, 3, 4); }""",
        setup="""float doubled = s, local = 3; double_if(doubled, t > 0.5);
            float captured() { extern float local; return 2 * local; }""",
    )


def test_arrays_and_splines(studio):
    studio.check(
        {
            "table[2.9 * s]": lambda s, t: tuple(np.floor(2.9 * s) * part for part in (1, 2, 3)),
            "total(marks) + arraylength(marks)": lambda s, t: 4 + np.where(s > 0.5, 7, 0),
            "marks[1]": lambda s, t: np.where((s > 0.5) & (t >= 0.5), 7, 0),
            "given[1]": 5,
            "spline(s, 0, 1, 2, 3, 4)": lambda s, t: 1 + 2 * s,
            'spline("bezier", s, color 0, color 0, color 0, color(1, 2, 0))': lambda s, t: (s**3, 2 * s**3, 0),
            'spline("linear", s, knots)': lambda s, t: np.interp(s, [0, 0.5, 1], [1, 5, 2]),
        },
        functions="""float total(float x[]) {
            float i, sum = 0; for (i = 0; i < arraylength(x); i += 1) sum += x[i]; return sum; }""",
        setup="""color table[3] = {0, (1, 2, 3), color(2, 4, 6)}; float marks[2 * 2], knots[] = {9, 1, 5, 2, 9};
            if (s > 0.5) marks[t >= 0.5] = 7""",
        parameters="float given[2] = {0, 0}",
        given='"given" [4 5]',
    )


def test_matrices_and_spaces(studio):
    studio.check(
        {
            "transform(m, point(1, 1, 1))": (3, 4, 5),
            "vtransform(m, vector(1, 1, 1))": 2,
            "ntransform(scale(1, point(2, 4, 1)), normal(1, 1, 1))": (0.5, 0.25, 1),
            "transform(1 / m, point(3, 4, 5))": 1,
            "color(determinant(m), comp(m * m, 3, 0), m == m * 1)": (8, 3, 1),
            "transform(rotate(1, PI / 2 * s, vector(0, 0, 1)), point(1, 0, 0))": lambda s, t: (
                np.cos(np.pi / 2 * s),
                np.sin(np.pi / 2 * s),
                0,
            ),
            'transform("world", P)': lambda s, t: (2 * s - 1, 2 * t - 1, 4),
            'transform("object", P)': lambda s, t: (2 * s - 1, 2 * t - 1, 1),
            'point "shader" (0, 0, 0)': (0, 0, 3),
            'transform("mark", "world", point 0)': (0, 0, 1),
            'transform("raster", P) * (1, 1, 0)': lambda s, t: (8 * s, 8 - 8 * t, 0),
            "centre": (1, 0, 3),
        },
        setup="matrix m = scale(translate(1, vector(1, 2, 3)), point 2)",
        parameters="point centre = 0",
        given='"centre" [1 0 0]',
        options="Translate 0 0 2",
        before='Translate 0 0 1 CoordinateSystem "mark"',
        world=f"Translate 0 0 2 {studio.square}",
    )


def test_color_spaces_agree_with_colorsys(studio):
    def each(convert):
        return lambda s, t: tuple(np.array([convert(*pair) for pair in zip(s, t, strict=True)]).T)

    studio.check(
        {
            'color "hsv" (s, t, 0.8)': each(lambda s, t: colorsys.hsv_to_rgb(s, t, 0.8)),
            'color "hsl" (s, 0.6, t)': each(lambda s, t: colorsys.hls_to_rgb(s, t, 0.6)),
            'ctransform("hsv", color(s, t, 0.3))': each(lambda s, t: colorsys.rgb_to_hsv(s, t, 0.3)),
            'ctransform("xyz", "rgb", ctransform("xyz", color(s, t, 1)))': lambda s, t: (s, t, 1),
        },
        tolerance=1e-5,
    )


def test_noise_is_smooth_and_cell_noise_is_not(studio):
    expressions = [
        "color noise(point(20 * s, 20 * t, 0.3))",
        "float noise(point(20 * s + 0.001, 20 * t, 0.3))",
        "float noise(floor(20 * s), floor(20 * t))",
        "float cellnoise(20 * s, 20 * t)",
        "float cellnoise(floor(20 * s) + 0.5, floor(20 * t) + 0.5)",
        "float pnoise(s + 3, 3) - float pnoise(s, 3)",
        "color random()",
    ]
    _, _, (noise, nearby, lattice, cells, centres, period, random) = studio.values(expressions, size=64)
    assert abs(noise.mean() - 0.5) < 0.01 and 0.08 < noise.std() < 0.2 and noise.min() > 0 and noise.max() < 1
    assert abs(np.corrcoef(noise[:, 0], noise[:, 1])[0, 1]) < 0.15
    assert 0 < np.abs(noise[:, 0] - nearby[:, 0]).max() < 0.002
    assert (lattice == 0.5).all() and (cells == centres).all() and np.abs(period).max() < 1e-6
    for even in cells, random:
        assert abs(even.mean() - 0.5) < 0.05 and abs(even.std() - 12**-0.5) < 0.03


def test_preprocessor(studio):
    (studio.folder / "lib").mkdir()
    (studio.folder / "lib" / "outer.h").write_text('#pragma once\n#include "inner.h"\nfloat once() { return 1; }')
    (studio.folder / "lib" / "inner.h").write_text("#define FROM_HEADER 4")
    studio.check(
        {"SQUARE(1 + 2)": 9, "ALIAS(SQUARE(2))": 16, "CHOSEN": 2, "JOIN(on, ce)()": 1, 'TEXT(a b) == "a b"': 1},
        functions="""
            #include "lib/outer.h"
            #include <lib/outer.h>
            #define SQUARE(x) \\
                ((x) * (x)) // a comment
            #define ALIAS SQUARE
            #define JOIN(a, b) a##b
            #define TEXT(x) #x
            #define GONE
            #undef GONE
            #if defined(GONE) || FROM_HEADER * 2 != 8
            #error it's wrong
            #elif !defined GONE && (1 << 2) == FROM_HEADER
            #  ifdef SQUARE
            #    define CHOSEN 2
            #  endif
            #else
            #  define CHOSEN 3
            #endif
        """,
    )


def test_a_default_leaves_the_given_parameters_alone(studio):
    parameters = "vector first = normalize(vector(0, 3, 4)); float given = 0; float last = 2 * given"
    studio.check({"first": (0, 0.6, 0.8), "given": 7, "last": 14}, parameters=parameters, given='"given" 7')


def test_strings(studio):
    studio.check(
        {'concat("a", name, "c") == "abc"': 1, 'format("%s.%03d %.2f %%", name, 7, 0.5) == "b.007 0.50 %"': 1},
        setup='printf("%s at %p\\n", "%n", point(1, 2, 3))',
        parameters='string name = ""',
        given='"name" "b"',
    )
    assert "%n at 1.000000 2.000000 3.000000" in studio.done.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("surface bad() {\n  Ci = nothing;\n}", "bad.sl:2:8: nothing is not declared"),
        ("surface bad() {\r\n\r\n Ci = 1 }", "bad.sl:3:9: expected ';', found '}'"),
        ("surface bad() { float x = Cs; }", "bad.sl:1:27: expected a float, found a color"),
        ("surface bad() { uniform float x = 2 * s; }", "varying value cannot be assigned to a uniform"),
        ("surface bad() { Ci = photonmap(1); }", "the function photonmap() is not supported"),
        ("surface bad() { gather(1) {} }", "gather is not supported"),
        ("surface bad() { Ci = mix(1); }", "no form of mix() takes (float)"),
        ("float f(float x) { return f(x); } surface bad() {}", "1:27: f() calls itself"),
        ("void f(float x) { x = 1; } surface bad() {}", 'parameter without "output"'),
        ("surface bad() {\n while (1) {} }", "bad.sl:2:2: this loop does not end"),
        ("surface bad() { float a[2]; Ci = a[4 * s]; }", "bad.sl:1:35: the index 2 is outside 0 to 1"),
        ('surface bad() {\n Ci = transform("moon", P); }', 'bad.sl:2:7: there is no coordinate system called "moon"'),
        ('#include "bad.sl"', 'does "bad.sl" include itself'),
        ('#include "../../x.h"', 'bad.sl:1:10: cannot find "../../x.h"'),
        ("#if 1\nsurface bad() {}", "bad.sl:1:2: this has no #endif"),
        ("surface bad() { Ci = " + "(" * 5000, "has no matching|nested more than"),
        ("surface bad() { printf(\u201ca\u201d); }", "curly quote"),
        ("#define A(x) x x x x x x x x\n" + "A(" * 9 + "1" + ")" * 9, "more than 1048576 tokens"),
        ("light bad() {}", "is a light shader, not a surface shader"),
    ],
    ids=lambda value: value[:24],
)
def test_errors_name_their_place(studio, text, message):
    studio.write(bad=text)
    refusal = studio.refusal(f'Surface "bad" {studio.square}')
    assert any(words in refusal for words in message.split("|")), refusal


def test_an_include_cannot_leave_the_search_path(kiln, tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "secret.h").write_text("hidden")
    (tmp_path / "work" / "peek.sl").write_text('#include "../secret.h"')
    (tmp_path / "work" / "scene.rib").write_text('Surface "peek"')
    refusal = kiln("render", "scene.rib", cwd=tmp_path / "work", status=1).stderr
    assert "lies outside" in refusal and "hidden" not in refusal
