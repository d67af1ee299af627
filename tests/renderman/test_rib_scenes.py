"""Geometry, the camera, images and textures, and what a RIB file may not do."""

import numpy as np
import pytest
from PIL import Image
from rendered_files import read_tiff

CUBE = """[4 4 4 4 4 4] [0 3 2 1  4 5 6 7  0 1 5 4  3 7 6 2  0 4 7 3  1 2 6 5] {}
    "P" [-1 -1 -1  1 -1 -1  1 1 -1  -1 1 -1  -1 -1 1  1 -1 1  1 1 1  -1 1 1]"""
CREASES = """["crease" "crease" "crease" "crease" "crease" "crease"] [5 1 5 1 2 1 2 1 2 1 2 1]
    [0 1 2 3 0  4 5 6 7 4  0 4  1 5  2 6  3 7] [10 10 10 10 10 10]"""
HALF = 0.5**0.5
NURBS_TUBE = f"""NuPatch 9 3 [0 0 0 1 1 2 2 3 3 4 4 4] 0 4  2 2 [0 0 1 1] 0 1 "Pw" [{
    " ".join(
        f"{x * w} {y * w} {z * w} {w}"
        for z in (0, 1)
        for x, y, w in zip(
            (1, 1, 0, -1, -1, -1, 0, 1, 1), (0, 1, 1, 1, 0, -1, -1, -1, 0), (1, HALF) * 4 + (1,), strict=True
        )
    )
}]"""


def radial(p):
    return np.hypot(p[:, 0], p[:, 1])


def grid_points(columns, rows, place):
    return " ".join(f"{x} {y} {z}" for j in range(rows) for i in range(columns) for x, y, z in [place(i, j)])


# Each has a function that is zero on the surface and grows along its normal.
SURFACES = {
    "Sphere 1 -1 1 360": lambda p: (p**2).sum(1) - 1,
    "Cylinder 1 0 1 360": lambda p: radial(p) - 1,
    "Cone 2 1 360": lambda p: radial(p) + p[:, 2] / 2 - 1,
    "Disk 0.5 1 360": lambda p: p[:, 2] - 0.5,
    "Torus 1 0.25 0 360 360": lambda p: np.hypot(radial(p) - 1, p[:, 2]) - 0.25,
    "Paraboloid 1 0 2 360": lambda p: 2 * radial(p) ** 2 - p[:, 2],
    "Hyperboloid 1 -1 -1 1 1 1 360": lambda p: radial(p) ** 2 - p[:, 2] ** 2 - 1,
    NURBS_TUBE: lambda p: radial(p) - 1,
    f'Patch "bicubic" "P" [{grid_points(4, 4, lambda i, j: (i / 3, j / 3, int(i == 3)))}]': lambda p: (
        p[:, 2] - p[:, 0] ** 3
    ),
    f"""Basis "b-spline" 1 "catmull-rom" 1 PatchMesh "bicubic" 6 "nonperiodic" 5 "nonperiodic"
        "P" [{grid_points(6, 5, lambda i, j: (i / 4, j / 4, (i * i + j * j) / 16))}]""": lambda p: (
        p[:, 2] - radial(p) ** 2 - 1 / 48
    ),
}


@pytest.mark.parametrize("request_text", SURFACES, ids=lambda text: text.split()[0])
def test_points_and_normals_lie_on_their_surfaces(studio, request_text):
    implicit = SURFACES[request_text]
    s, t, p, normals = studio.points('Ci = normalize(ntransform("world", N))', request_text, options="Translate 0 0 5")
    assert np.abs(implicit(p)).max() < 1e-5 and (s.min(), s.max(), t.min(), t.max()) == pytest.approx((0, 1, 0, 1))
    slope = np.stack([implicit(p + step) - implicit(p - step) for step in 1e-5 * np.eye(3)], 1)
    alignment = (slope * normals).sum(1) / np.linalg.norm(slope, axis=1)
    assert alignment[(radial(p) > 1e-3) | ("Cone" not in request_text)].min() > 0.9999


def test_subdivision_reaches_the_limit_surface(studio):
    mesh = 'SubdivisionMesh "catmull-clark" ' + CUBE
    _, _, p, normals = studio.points("Ci = N", mesh.format(""), 'Attribute "dice" "binary" 1')
    # The limit stencil of valence 3 puts a corner at (9 + 4 - 1) / 24, and a face's centre is at 68 / 81.
    assert np.abs(p).min(1).max() == pytest.approx(0.5, abs=1e-5) and p.max() == pytest.approx(68 / 81, abs=1e-5)
    assert ((p * normals).sum(1) > 0.8).all()
    np.testing.assert_allclose(np.abs(studio.points("", mesh.format(CREASES))[2]).max(1), 1, atol=1e-5)
    assert studio.points("", mesh.format('["hole"] [1 0] [1] []'))[2][:, 2].max() < 0.65


def test_a_subdivided_triangle_keeps_its_variables(studio):
    mesh = """SubdivisionMesh "catmull-clark" [3] [0 1 2] ["interpolateboundary"] [0 0] [] []
        "P" [0 0 1  1 0 1  0 1 1] "facevarying float[2] st" [0 0  1 0  0 1] "vertex float x" [0 1 0]"""
    s, t, p, found = studio.points("Ci = color(x, length(Du(P) - dPdu), 0)", mesh, parameters="float x = 9", size=64)
    np.testing.assert_allclose(found[:, 0], p[:, 0], atol=1e-6)
    assert found[:, 1].max() < 0.05 and np.abs(np.stack([s, t], 1) - p[:, :2]).max() < 0.06


@pytest.mark.parametrize(
    ("geometry", "area"),
    [
        ('Polygon "P" [0 0 1  1 0 1  0 1 1]', 0.5),
        ('Polygon "P" [0 0 1  1 0 1  0.25 0.25 1  0 1 1]', 0.25),
        ('GeneralPolygon [6] "P" [0 0 1  1 0 1  1 0.5 1  0.5 0.5 1  0.5 1 1  0 1 1]', 0.75),
        (
            """PointsGeneralPolygons [3] [4 4 3] [0 1 2 3  4 5 6 7  8 9 10] "P" [-1 -1 1  1 -1 1  1 1 1  -1 1 1
            0 0 1  0.5 0 1  0.5 0.5 1  0 0.5 1  -0.5 0 1  -0.5 -0.5 1  -0.75 0 1]""",
            4 - 0.25 - 0.0625,
        ),
        ("Disk 1 1 90", np.pi / 4),
        ("Sides 1 Disk 1 1 360", 0),
        ("Sides 1 ReverseOrientation Disk 1 1 360", np.pi),
        ("Sides 1 Translate 0 0 3 Scale 1 1 -1 Sphere 1 0 1 360", np.pi),
        ("Opacity 0.5 0.5 0.5 Disk 1 1 360 Disk 2 1 360", 0.75 * np.pi),
        ("Disk 2 1 360 Matte 1 Disk 1 1 180", np.pi / 2),
        ("ObjectBegin 1 Disk 1 0.5 360 ObjectEnd ObjectInstance 1 Translate 1 0 0 ObjectInstance 1", 0.375 * np.pi),
    ],
    ids=range(11),
)
def test_coverage_equals_area(studio, geometry, area):
    alpha = studio.picture(geometry, "PixelSamples 3 3", size=64)[..., 3]
    assert 4 * alpha.mean() == pytest.approx(area, abs=0.012)


def test_primitive_variables(studio):
    mesh = """PointsPolygons [4 3] [0 1 2 3  1 4 2] "P" [0 0 1  1 0 1  1 1 1  0 1 1  2 0 1]
        "Cs" [0 0 0  1 0 0  1 0 0  0 0 0  2 0 0] "uniform float face" [5 7] "up" [0 0 1 1  0 0 1]"""
    _, _, p, found = studio.points(
        "Ci = color(Cs[0], up, face)", mesh, 'Declare "up" "facevarying float"', parameters="float face = 0, up = 0"
    )
    np.testing.assert_allclose(found[:, :2], p[:, :2], atol=1e-6)
    assert set(found[p[:, 0] < 0.99, 2]) == {5} and set(found[p[:, 0] > 1.01, 2]) == {7}


def test_displacement_needs_no_bound(studio):
    studio.write(grow="displacement grow(float by = 0) { P += by * normalize(N); N = calculatenormal(P); }")
    studio.write(facing="surface facing() { Ci = -zcomp(normalize(N)); }")
    ball = 'Surface "facing" Displacement "grow" "by" 0.3 ShadingRate 0.25 Translate 0 0 3 Sphere 0.5 -0.5 0.5 360'
    picture = studio.picture(ball, size=64)
    assert 4 * picture[..., 3].mean() == pytest.approx(np.pi * 0.64, rel=0.005)
    assert 4 * picture[..., 0].mean() == pytest.approx(np.pi * 0.64 * 2 / 3, rel=0.005)


def test_perspective_and_a_floor_that_passes_the_eye(studio):
    studio.write(far="surface far() { Ci = 1 / zcomp(P); }")
    floor = 'Surface "far" Polygon "P" [-900 -1 -900  900 -1 -900  900 -1 900  -900 -1 900]'
    picture = studio.picture(floor, 'Projection "perspective" "fov" 60', size=32)
    slope = (np.arange(2, 16) + 0.5) / 16 * np.tan(np.pi / 6)
    np.testing.assert_allclose(picture[18:, :, 0], np.broadcast_to(slope[:, None], (14, 32)), rtol=0.02)
    assert not picture[:16].any()


@pytest.mark.parametrize("name", ["box", "triangle", "catmull-rom", "gaussian", "sinc", "mitchell", "blackman-harris"])
def test_no_filter_darkens_the_border(studio, name):
    picture = studio.picture(f'Surface "constant" {studio.square}', f'PixelFilter "{name}" 4 3', size=40)
    np.testing.assert_allclose(picture, 1, 1e-6)


def test_displays(studio):
    studio.write(ramp="surface ramp() { Ci = color(s, t, 0.25); }")
    notes = studio.run(
        f"""Format 8 8 1 PixelFilter "box" 1 1
        FrameBegin 1 Display "a.tif" "file" "rgb" Display "+a.png" "file" "rgba" Display "+a" "framebuffer" "rgb"
          Display "+a.exr" "file" "rgb" Display "+z.tif" "zfile" "z" WorldBegin Surface "ramp" {studio.square} WorldEnd
        FrameEnd
        FrameBegin 2 Display "deep/b.tif" "file" "rgb" Quantize "rgba" 65535 0 65535 0 Exposure 2 2
          CropWindow 0.5 1 0 0.25 WorldBegin Surface "ramp" {studio.square} WorldEnd
        FrameEnd"""
    )
    x, y = np.meshgrid((np.arange(8) + 0.5) / 8, (7.5 - np.arange(8)) / 8)
    ramp = np.stack([x, y, 0 * x + 0.25], -1)
    assert "framebuffer Display is skipped" in notes
    assert (np.asarray(Image.open(studio.folder / "a.tif")) == np.round(255 * ramp)).all()
    assert (np.asarray(Image.open(studio.folder / "a.png"))[..., :3] == np.round(255 * ramp)).all()
    assert (read_tiff(studio.folder / "z.tif") == 1).all()
    deep = read_tiff(studio.folder / "deep" / "b.tif")
    np.testing.assert_allclose(deep / 65535, np.minimum(2 * ramp[:2, 4:], 1) ** 0.5, atol=2e-4)
    studio.write(show='surface show() { Ci = texture("a.exr", s, 1 - t, "width", 0); }')
    again = studio.picture(f'Surface "show" ShadingRate 0.25 {studio.square}')
    np.testing.assert_allclose(again[1:-1, 1:-1, :3], ramp[1:-1, 1:-1], atol=2e-4)


def test_textures(studio):
    texels = [[(255, 0, 0, 255), (0, 255, 0, 51)], [(0, 0, 255, 255), (255, 255, 255, 255)]]
    Image.fromarray(np.uint8(texels)).save(studio.folder / "four.png")
    sky = np.zeros((16, 32, 4), np.uint8) + np.uint8([0, 0, 0, 129])
    sky[:8, :, 0], sky[:, :16, 1] = 192, 128
    (studio.folder / "sky.hdr").write_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 16 +X 32\n" + sky.tobytes())
    studio.check(
        {
            'texture("four.png", 0.25, 0.25)': (1, 0, 0),
            'texture("four.png", 1.25, -0.25)': (0, 0, 1),
            'texture("four.png", 0.5, 0.25)': (0.5, 0.5, 0),
            'float texture("four.png"[3], 0.75, 0.25)': 0.2,
            'texture("four.png", 0.25, 0.25, "blur", 1)': 0.5,
            'texture("four.png", 50 * s, 50 * t)': 0.5,
            'texture("four.tx", 1.25, 0.25)': (0, 1, 0),
            'texture("four.tx", 0.25, 1.25)': 0,
        },
        options='MakeTexture "four.png" "four.tx" "clamp" "black" "box" 1 1',
    )
    studio.check(
        {'environment("sky.hdr", vector(0, 1, 1))': (1.5, 1, 0), 'environment("sky.env", vector(0, -1, -1))': 0},
        tolerance=0.005,
        options='MakeLatLongEnvironment "sky.hdr" "sky.env" "gaussian" 2 2',
    )


def test_archives_and_search_paths(studio):
    (studio.folder / "parts").mkdir()
    (studio.folder / "parts" / "red.sl").write_text("surface red() { Ci = color(1, 0, 0); }")
    (studio.folder / "parts" / "square.rib").write_text(f'Surface "red" {studio.square}')
    picture = studio.picture('ReadArchive "square.rib"', 'Option "searchpath" "shader" "parts:&" "archive" ["@:parts"]')
    assert (picture == [1, 0, 0, 1]).all()


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_files_as_other_programs_save_them(studio, line_end):
    shader = "// tint\nsurface\u00a0tint(float k = 1;) {\n#define K k\n Ci = K; }"
    scene = studio.scene(f'# note\nSurface\u00a0"tint" # inside\n "float k" [ +.5e0 ]\t{studio.square}')
    (studio.folder / "tint.sl").write_bytes(shader.replace("\n", line_end).encode("utf-8-sig"))
    studio.run("\ufeff" + scene.replace("\n", line_end))
    assert (read_tiff(studio.folder / "out.tif")[..., 0] == 0.5).all()


def test_what_is_not_supported_is_named(studio):
    world = """Atmosphere "fog" Curves "linear" [2] "nonperiodic" "P" [0 0 0 1 1 1] Attribute "photon" "estimator" 1
        Surface "matte" "Kx" 1 Procedural "RunProgram" ["touch ran" ""] [0 1 0 1 0 1] System "touch ran"
        MotionBegin [0 1] Translate 0 0 1 Translate 9 0 0 MotionEnd Disk 0 9 360 "mystery" [1]"""
    assert studio.picture(world)[..., 3].all()
    for name in "Atmosphere", "Curves", "estimator", "Kx", "RunProgram", "System", "motion blur", "mystery":
        assert name in studio.done.stderr
    assert not (studio.folder / "ran").exists()


@pytest.mark.parametrize(
    ("world", "message"),
    [
        ("  Teapot 1", "scene.rib:4:3: the request Teapot is unknown"),
        ("Sphere 1 -1 1", "scene.rib:4:1: Sphere: expected the radius"),
        ("Translate 0,5 0 0", "scene.rib:4:11: this is not a number"),
        ("Color [1 1 1", "scene.rib:4:7: this '[' has no ']'"),
        ('Surface "absent"', 'scene.rib:4:1: cannot find the shader "absent"'),
        ('PointsPolygons [3] [0 1 5] "P" [0 0 0  1 0 0  0 1 0]', "expected 6 points, found 3"),
        ('Disk 0 1 360 "Cs" [1 1 1]', '"Cs" is varying, so it takes 4 x 3 values'),
        ("AttributeBegin", "the AttributeBegin on line 4 must be ended first"),
        ("Format 4 4 1", "must come before WorldBegin"),
        ('ReadArchive "scene.rib"', "includes itself"),
        ("ShadingRate 1e-12 Disk 1 1 360", "raise ShadingRate"),
        ('Surface "paintedplastic" "texturename" "gone.tif" Disk 1 1 360', 'cannot find "gone.tif"'),
    ],
    ids=lambda text: text.split()[0],
)
def test_errors_name_their_place(studio, world, message):
    assert message in studio.refusal(world)
    assert not (studio.folder / "out.tif").exists()


def test_files_are_written_only_in_the_output_folder(studio, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (studio.folder / "link").symlink_to(outside)
    studio.write(leak='surface leak(string to = "") { bake3d(to, "", P, N); }')
    for name in "../escaped.tif", f"{outside}/escaped.tif", "link/escaped.tif":
        assert "lies outside" in studio.refusal("", f'Display "{name}" "file" "rgb"')
        assert "lies outside" in studio.refusal(f'Surface "leak" "to" "{name}" {studio.square}')
    assert not list(outside.iterdir())
    studio.run(studio.scene(f'Surface "leak" "to" "a.ptc" {studio.square}'), "--out", outside / "new")
    assert sorted(path.name for path in (outside / "new").iterdir()) == ["a.ptc", "out.tif"]
