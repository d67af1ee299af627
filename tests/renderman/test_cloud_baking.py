"""bake3d() and texture3d(), and the files between them."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from rendered_files import CASES, difference_from, read_cloud

EXAMPLE = Path(__file__).parents[2] / "examples" / "shaders"
CHANNEL = 'DisplayChannel "varying color C"'
NO_CULLS = 'Attribute "cull" "hidden" 0 "backfacing" 0 Attribute "dice" "rasterorient" 0'
FLAT = 'point(s, t, 0), normal 0, "coordsystem", "current"'


def bake(studio, world, value="color(s, t, 0)", place=FLAT, options="", size=16):
    studio.write(keep=f'surface keep() {{ bake3d("a.ptc", "C", {place}, "C", {value}); }}')
    studio.picture(f'Surface "keep" {world}', f"{CHANNEL} {options}", size)
    return read_cloud(studio.folder / "a.ptc")


def read_back(studio, file="a.ptc", options="", size=32):
    """Blue is what texture3d() returned."""
    body = f'color c = 9; float hit = texture3d("{file}", {FLAT}{options}, "C", c); Ci = color(c[0], c[1], hit)'
    s, t, _, found = studio.points(body, size=size)
    return s, t, found


def test_density_and_radius_follow_the_shading_rate(studio):
    for attributes, side, radius in [
        ("", 41, 1 / 40),
        ("ShadingRate 4", 21, 2 / 40),
        ('ShadingRate 4 Attribute "dice" "binary" 1', 33, 2 / 40),
    ]:
        cloud = bake(studio, f"{attributes} {studio.square}", size=40)
        assert len(cloud.records) == side**2 == len(np.unique(cloud.records["p"], axis=0))
        np.testing.assert_allclose(cloud.records["radius"], radius, 1e-4)


def test_options_of_bake3d(studio):
    cloud = bake(studio, studio.square, "color(1, 2, 3)", FLAT + ', "interpolate", 1, "radius", 3, "radiusscale", 2')
    assert set(cloud.records["p"][:, 0]) == set((np.arange(16) + 0.5) / 16) and (cloud.records["radius"] == 6).all()
    assert (cloud.channels["C"] == [1, 2, 3]).all()
    cloud = bake(
        studio, f"Scale 2 2 2 {studio.square}", place='P, N, "coordsystem", "object"', options="Scale .5 .5 .5"
    )
    assert np.abs(cloud.records["p"]).max() == 1 and (cloud.records["n"] == [0, 0, 1]).all()
    np.testing.assert_allclose(cloud.records["radius"], 2 / 16, 1e-5)


def test_the_tree_is_one_that_pixie_can_search(studio):
    records = bake(studio, f"{NO_CULLS} Translate 0 0 3 Sphere 1 -1 1 360", place="P, N").records
    node = below = np.arange(2, len(records) + 1)
    while len(node):
        parent = records[node // 2 - 1]
        own, plane = records["p"][below - 1, parent["axis"]], parent["p"][np.arange(len(node)), parent["axis"]]
        assert np.where(node % 2, own >= plane, own <= plane).all()
        node, below = node[node > 3] // 2, below[node > 3]
    assert not records["padding"].any()


def test_the_culls_decide_what_is_baked(studio):
    def depths(attributes):
        far_side = "AttributeBegin Sides 1 Disk 0.5 1 360 AttributeEnd"
        world = f"{attributes} {studio.square} Disk 2 0.5 360 {far_side} Disk -3 1 360 Translate 50 0 0 Disk 4 1 360"
        return set(np.round(bake(studio, world, place="P, N").records["p"][:, 2], 3))

    assert depths("") == {1}
    assert depths('Attribute "cull" "hidden" 0') == {1, 2}
    assert depths('Attribute "cull" "backfacing" 0') == {0.5, 1}
    assert depths(NO_CULLS) == {-3, 0.5, 1, 2, 4}


def test_a_sphere_about_the_eye_bakes_without_holes(studio):
    bake(studio, f"{NO_CULLS} Translate 0.3 0 0.5 Sphere 1 -1 1 360", options='Projection "perspective"', size=8)
    s, t, found = read_back(studio, size=100)
    assert found[:, 2].all()
    np.testing.assert_allclose(found[:, :2], np.stack([s, t], 1), atol=0.05)


def test_ray_hits_do_not_bake(studio):
    world = f"{studio.square} Disk -1 9 360"
    alone = bake(studio, world, "trace(P, -N) + 1")
    assert len(bake(studio, f'Attribute "visibility" "specular" 1 {world}', "trace(P, -N) + 1").records) == len(
        alone.records
    )


def test_lookups_follow_pixies_rule(studio):
    ball = f"{NO_CULLS} Translate 0 0 3 Sphere 1 -1 1 360"
    jittered = 'P + 0.1 * vector random(), normalize(N), "radiusscale", 0.5 + 2 * float random()'
    cloud = bake(studio, ball, "color random()", jittered)
    _, _, p, found = studio.points('texture3d("a.ptc", P, N, "C", Ci)', "Translate 0 0 3 Sphere 1 -1 1 360", size=7)
    np.testing.assert_allclose(found, [cloud.lookup("C", point, point - [0, 0, 3]) for point in p], atol=2e-4)


@pytest.mark.parametrize("file", ["a.ptc", "a.bm"])
def test_radiusscale_blurs(studio, file):
    bake(studio, studio.square, "step(0.5, s)", size=128)
    studio.run('MakeBrickMap ["a.ptc"] "a.bm" "maxerror" [0.001]')
    widths = []
    for scale in 1, 4, 16:
        s, _, found = read_back(studio, file, f', "radiusscale", {scale}', size=64)
        widths.append((found[:, 0] * (1 - found[:, 0])).mean())
        assert found[:, 0].mean() == pytest.approx(0.5, abs=0.03) and found[s < 0.1, 0].max() < 0.01
    assert widths[2] > 2 * widths[1] > 3 * widths[0]


def test_a_miss_returns_zero(studio):
    bake(studio, f'{studio.square} "st" [0 0  0.5 0  0.5 1  0 1]')
    s, _, found = read_back(studio)
    assert found[s <= 0.5, 2].all() and not found[s > 0.65].any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ('bake3d("b.ptc", "D", P, N, "D", Cs)', 'keep.sl:1:18: the channel "D" is not declared'),
        ('bake3d("b.ptc", "C", P, N)', "gives it no value"),
        ('texture3d("a.ptc", P, N, "D", Ci)', 'a.ptc has no channel "D"; its first is C'),
        ('texture3d("a.ptc", P, N, "C", u)', "a variable of 3 floats"),
        ('texture3d("keep.sl", P, N)', "not a point cloud or brickmap"),
    ],
)
def test_mistakes_are_named(studio, call, message):
    bake(studio, studio.square)
    studio.write(keep=f"surface keep() {{ {call}; }}")
    assert message in studio.refusal(f'Surface "keep" {studio.square}', CHANNEL)


def test_a_mistake_names_the_folder_that_the_cloud_was_found_in(studio):
    bake(studio, studio.square)
    (studio.folder / "far").mkdir()
    (studio.folder / "a.ptc").rename(studio.folder / "far/a.ptc")
    studio.write(keep='surface keep() { texture3d("a.ptc", P, N, "D", Ci); }')
    message = studio.refusal(f'Surface "keep" {studio.square}', 'Option "searchpath" "texture" "far"')
    assert 'far/a.ptc has no channel "D"' in message


def test_the_example_gives_the_same_bytes_on_any_number_of_threads(kiln, tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    for name in "bake.rib", "read.rib":
        (tmp_path / name).write_text(re.sub(r"Format \d+ \d+", "Format 72 72", (EXAMPLE / name).read_text()))
    for threads in 1, 5:
        assert not kiln("render", "bake.rib", "--threads", threads, "--out", threads).stderr
        kiln("brickmap", f"{threads}/vase.ptc", f"{threads}/vase.bm", env={"OMP_NUM_THREADS": str(threads)})
        kiln("render", "read.rib", "--threads", threads, "--out", threads)
    for name in "vase.ptc", "vase.bm", "view.png", "vase.png":
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "5" / name).read_bytes()
    assert np.asarray(Image.open(tmp_path / "1" / "vase.png")).std() > 10


@pytest.mark.parametrize("case", CASES)
def test_pixies_cases(kiln, tmp_path, test_data, case):
    folder = test_data / "cases" / "renderman" / case
    kiln("render", folder / "bake.rib")
    if case == "4_occlusion":
        kiln("brickmap", "sky.ptc", "sky.bm")
    kiln("render", folder / "read.rib")
    assert difference_from(folder / "expected.png", tmp_path / f"{CASES[case]}.tif") < 2


@pytest.mark.parametrize(("file", "expected"), [("ramp.ptc", "ptc"), ("ramp.bm", "bm"), ("ours.bm", "bm")])
def test_pixies_files(kiln, tmp_path, test_data, file, expected):
    folder = test_data / "cases" / "renderman" / "formats"
    for name in "ramp.ptc", "ramp.bm", "uv_read.sl":
        shutil.copy(folder / name, tmp_path)
    (tmp_path / "read.rib").write_text((folder / "read.rib").read_text().replace("ramp.ptc", file))
    kiln("brickmap", "ramp.ptc", "ours.bm")
    kiln("render", "read.rib")
    assert difference_from(folder / f"expected_{expected}.png", tmp_path / "ramp.tif") < 2


def test_the_tutorial_runs_as_it_is_typed(studio, test_data):
    page = (test_data / "spec" / "pixie-bake-to-texture.txt").read_text()

    def passage(pattern):
        return re.search(pattern, page, re.DOTALL | re.MULTILINE)[0]

    studio.write(mirror_bake=passage(r"^surface mirror_bake.*?^}"), read2dbm=passage(r"surface read2dbm.*?^ +}"))
    assert "\u00a0" in (studio.folder / "mirror_bake.sl").read_text()
    studio.run(
        f"""{passage(r"^DisplayChannel .varying color BakeCol.")}
        Format 64 64 1 Projection "perspective" "fov" 30 Translate 0 0 5
        WorldBegin LightSource "ambientlight" 1 "intensity" 0.4 Color 1 0.5 0.25
        {passage(r"^Surface .mirror_bake.*?ShadingRate 0.5")}
        Sphere 1 -1 1 360 WorldEnd"""
    )
    studio.run(passage(r"^FrameBegin 1.*?^FrameEnd"))
    picture = np.asarray(Image.open(studio.folder / "2DBake.tif")).astype(int)
    assert picture.shape == (1024, 1024, 3) and np.abs(picture - [102, 51, 25.5]).max() < 1
