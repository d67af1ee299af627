import json
import re
import subprocess

import numpy as np
import pytest
from artifacts import read_manifest, snapshot, write_manifest
from captures import even_sky, prop_rays, read_prop, unit, write_recipe
from gltf_builder import Scene, box, ground, quad, sphere, turn

BAKE = ("bake", "--scene", ".", "--out", "tmp/out")


def table(source='node = "Thing"', frames=4, atlas=64, more="", name="thing"):
    return f'[[prop]]\nname = "{name}"\n{source}\nframes_per_side = {frames}\natlas_size = {atlas}\n{more}\n'


@pytest.fixture
def prop(tmp_path):
    return tmp_path / "tmp/out/props/thing"


def write_ball(path, albedo=1, floor_albedo=0.1):
    scene = Scene()
    scene.add("Floor", ground(50), scene.lambert(floor_albedo))
    stand = scene.add("Stand", translation=(3, 0, 0))
    scene.add("Thing", sphere(0.5, segments=96), scene.lambert(albedo, "paint"), parent=stand, translation=(0, 0.5, -1))
    scene.write(path)


@pytest.mark.parametrize("hemisphere", ["false", "true"])
def test_a_white_ball_in_a_white_sky_has_radiance_equal_to_coverage(kiln, tmp_path, prop, device, hemisphere):
    write_ball(tmp_path / "scene.glb")
    write_recipe(tmp_path, even_sky(1) + table(frames=5, atlas=80, more=f"hemisphere = {hemisphere}"), samples=64)
    kiln(*BAKE, "--device", device)
    bounds, center = read_manifest(prop)["bounds"], np.array([3, 0.5, -1])
    np.testing.assert_allclose([*bounds["center"], bounds["radius"]], [*center, 3**0.5 / 2], atol=1e-6)

    (geometry, (radiance,)), (eyes, rays) = read_prop(prop), prop_rays(prop)
    coverage, distance = radiance[..., 3], geometry[..., 3]
    assert ((coverage > 0.1) & (coverage < 0.9)).sum() > 25 * 16
    np.testing.assert_allclose(radiance[..., :3], np.stack([coverage] * 3, -1), rtol=0.002)
    np.testing.assert_allclose(coverage.mean(axis=(2, 3)), np.pi * 9 / 26 / 4, rtol=0.01)  # a disc of tangent 26^-1/2

    passes_by = np.linalg.norm(np.cross(rays, center - eyes), axis=-1)
    inside = passes_by < 0.498
    points = (eyes + rays * np.where(inside, distance, 0)[..., None])[inside] - center
    np.testing.assert_allclose(np.linalg.norm(points, axis=-1), 0.5, rtol=0.002)
    whole = coverage[inside] == 1
    assert (geometry[inside][:, :3] * unit(points)).sum(-1)[whole].min() > 0.995
    np.testing.assert_allclose(np.linalg.norm(geometry[coverage > 0][:, :3], axis=-1), 1, rtol=1e-5)
    assert np.isfinite(distance[coverage > 0.3]).all() and (passes_by[coverage > 0.3] > 0.5).any()
    assert (geometry[passes_by > 0.6] == [0, 0, 0, np.inf]).all()


def box_distances(eyes, rays, low, high):
    ends = (low - eyes) / rays, (high - eyes) / rays
    enter, leave = np.minimum(*ends).max(-1), np.maximum(*ends).min(-1)
    return np.where(enter < leave, enter, np.inf)


@pytest.mark.parametrize(("frames", "atlas", "copies"), [(2, 300, 3), (6, 48, 3), (4, 256, 20)])
def test_scattered_boxes_appear_where_the_cameras_say(kiln, tmp_path, prop, device, frames, atlas, copies):
    random = np.random.default_rng(copies)
    places, sizes = random.uniform(-1, 1, (copies, 3)), random.uniform(0.02, 0.6, (copies, 3))
    scene = Scene()
    node = scene.add("Thing", box((0, 0, 0), (1, 1, 1)), scene.lambert())
    scene.instance(node, translation=places, scale=sizes)
    scene.write(tmp_path / "scene.glb")
    write_recipe(tmp_path, table(frames=frames, atlas=atlas), samples=2)
    kiln(*BAKE, "--device", device)
    rays, distance = prop_rays(prop), read_prop(prop)[0][..., 3]
    expected = np.min([box_distances(*rays, low, low + size) for low, size in zip(places, sizes, strict=True)], axis=0)
    hit = np.isfinite(expected)
    assert hit.sum() > 100
    assert np.isfinite(distance[hit]).all() and np.isclose(distance[hit], expected[hit], rtol=1e-5).mean() > 0.999


def test_no_rim_is_lost_on_a_thin_slanted_sheet(kiln, tmp_path, prop):
    scene = Scene()
    scene.add("Thing", quad((0, 0, 0), (1, 1, 1), (0.02, 0, -0.02)), scene.lambert())
    scene.write(tmp_path / "scene.glb")
    coverages = []
    for atlas, samples in ((16, 4096), (512, 16)):
        write_recipe(tmp_path, table(frames=2, atlas=atlas), samples=samples)
        kiln(*BAKE, "--force")
        coverages.append(read_prop(prop)[1][0, ..., 3].reshape(2, 2, 8, atlas // 16, 8, atlas // 16).mean(axis=(3, 5)))
    np.testing.assert_allclose(*coverages, atol=0.004)
    assert coverages[0].max() > 0.05


def test_a_file_keeps_its_texture_and_cut_out_and_its_own_anchors(kiln, tmp_path, prop, device):
    write_ball(tmp_path / "scene.glb")
    scene = Scene()
    texture = scene.texture([[[255, 0, 0, 255], [0, 0, 255, 255], [0, 0, 0, 0]]], nearest=True)
    scene.add("Card", ground(1), scene.lambert(1, texture=texture, alphaMode="MASK"))
    scene.write(tmp_path / "card.glb")
    write_recipe(tmp_path, table('file = "card.glb"', 3, 96, "anchors = [12, 20]"), anchors=(9,))
    kiln(*BAKE, "--device", device)
    assert read_manifest(prop)["anchors"] == [12, 20]
    from_above = read_prop(prop)[1][:, 1, 1, 16]  # +X is to the left
    noon = 1.92876 * 0.93003 / np.pi * np.array([1, 0, 0.88349]) + [0.5, 0, 1]
    np.testing.assert_allclose(
        from_above[0, [23, 16, 8]], [[noon[0], 0, 0, 1], [0, 0, noon[2], 1], [0] * 4], rtol=0.002
    )
    np.testing.assert_allclose(from_above[1, 16], [0, 0, 0.15, 1], rtol=0.002)


def test_a_prop_takes_the_library_and_tints(kiln, tmp_path, prop, device):
    write_ball(tmp_path / "scene.glb")
    (tmp_path / "library.toml").write_text("[materials.paint]\nbase = [0.8, 0.4, 0.2]\nspecular = 0\n")
    write_recipe(tmp_path, 'materials = "library.toml"\n[tint]\npaint = [0.5, 1, 1]\n' + even_sky(1) + table())
    kiln(*BAKE, "--device", device)
    sums = read_prop(prop)[1].sum(axis=(0, 1, 2, 3, 4))
    np.testing.assert_allclose(sums[:3] / sums[3], [0.4, 0.4, 0.2], rtol=0.005)


def test_radiance_past_the_largest_half_is_clipped_and_reported(kiln, tmp_path, prop):
    write_ball(tmp_path / "scene.glb")
    write_recipe(tmp_path, even_sky(2e5) + table())
    assert re.search(r"prop thing at 12h: half floats clip 6\d(\.\d)?% of the light", kiln(*BAKE).stderr)
    assert read_prop(prop)[1].max() == 65504


def test_an_impostor_matches_a_trace_of_its_mesh(kiln, tmp_path, prop, device):
    scene = Scene()
    thing = scene.add(
        "Thing", box((-0.5, 0, -0.3), (0.5, 0.5, 0.3)), scene.lambert((0.7, 0.3, 0.1)), rotation=turn((0, 1, 0), 20)
    )
    scene.add("Ball", sphere(0.3, (0.15, 0.8, 0)), scene.material(0.9, metallic=1, roughness=0.2), parent=thing)
    scene.write(tmp_path / "scene.glb")
    write_recipe(tmp_path, table(frames=8, atlas=384), samples=8)
    kiln(*BAKE, "--device", device)
    command = [kiln.path.parent / "bench/bench_impostor", tmp_path, prop]
    errors = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert errors["whole_frame_error"] < 0.008 and errors["foreground_error"] < 0.02


def test_a_prop_is_rebaked_only_when_its_own_inputs_change(kiln, tmp_path, prop):
    write_ball(tmp_path / "scene.glb")
    write_recipe(tmp_path, table() + table('node = "Floor"', name="floor"))
    kiln(*BAKE)
    before = snapshot(prop)
    write_ball(tmp_path / "scene.glb", floor_albedo=0.9)
    lamp = "[[emitter]]\nposition = [0, 3, 0]\nradius = 0.1\ncolor = [1, 1, 1]\nintensity = 5\nscales = [2]\n"
    write_recipe(tmp_path, table() + table('node = "Floor"', name="floor") + lamp)
    lines = kiln(*BAKE, "--force").stdout
    assert "thing: unchanged" in lines and "floor: unchanged" not in lines

    write_ball(tmp_path / "scene.glb", albedo=0.5)
    assert "--force" in kiln(*BAKE, status=1).stderr
    assert snapshot(prop) == before
    kiln(*BAKE, "--force")
    after = snapshot(prop)
    assert after["geometry.bin"] == before["geometry.bin"] and after["radiance-000.bin"] != before["radiance-000.bin"]


def test_threads_and_shards_give_the_same_bytes(kiln, tmp_path):
    write_ball(tmp_path / "scene.glb")
    cube = "[[reflection]]\nposition = [2, 1, 0]\nmin = [0, 0, 0]\nmax = [4, 4, 4]\nresolution = 16\n"
    write_recipe(tmp_path, table(frames=2, atlas=840) + cube, samples=1)  # two units of work
    kiln(*BAKE, "--threads", 3)
    for shard in ("0/2", "1/2"):
        kiln("bake", "--scene", ".", "--out", "tmp/shared", "--threads", 1, "--shard", shard)
    assert not (tmp_path / "tmp/shared/props").exists()
    kiln("bake", "--scene", ".", "--out", "tmp/shared")
    assert snapshot(tmp_path / "tmp/shared") == snapshot(tmp_path / "tmp/out")


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        (table(""), "has neither"),
        (table('node = "Thing"\nfile = "scene.glb"'), "has both"),
        (table(name="fine") + table('node = "Thong"'), '"Thing"'),
        (table('file = "../scene.glb"'), "file"),
        (table('file = "none.glb"'), "none.glb"),
        (table(frames=1), "frames_per_side"),
        (table(frames=33, atlas=330), "32"),
        (table(atlas=16384), "8192"),
        (table(frames=3), "does not divide into 3 frames; try 63"),
        (table(frames=16), "atlas_size of 128 or more"),
        (table() + table(), "thing"),
    ],
)
def test_bad_tables_are_refused_with_their_line(kiln, tmp_path, prop, tables, words):
    write_ball(tmp_path / "scene.glb")
    write_recipe(tmp_path, tables)
    error = kiln(*BAKE, status=1).stderr
    assert words in error and re.search(r"bake\.toml:\d+", error)
    assert not prop.exists()
    assert words in kiln("check", "--scene", ".", status=1).stderr


def test_the_manifest_has_every_field_and_the_reader_checks_them(kiln, tmp_path, prop):
    write_ball(tmp_path / "scene.glb")
    write_recipe(tmp_path, table(more="anchors = []"), anchors=(8, 12))
    kiln(*BAKE)
    good = read_manifest(prop)
    assert [(entry["path"], entry["bytes"]) for entry in good["files"]] == [
        ("geometry.bin", 65536),
        ("radiance-000.bin", 32768),
        ("radiance-001.bin", 32768),
    ]
    assert {key: value for key, value in good.items() if key not in ("files", "bounds", "scene_hash")} == {
        "schema_version": 1,
        "name": "thing",
        "frames_per_side": 4,
        "atlas_size": 64,
        "hemisphere": False,
        "anchors": [8, 12],
        "sample_count": 16,
        "seed": 7,
        "format": "radiance_rgba16f_geometry_normal_xyz_depth_f32_le_v1",
        "color_space": "linear_rec709_radiance",
        "coordinates": "right_handed_y_up_octahedral_full_or_upper_hemisphere",
    }
    kiln("verify", prop)
    faults = {
        "name": "",
        "scene_hash": "abc",
        "frames_per_side": 0,
        "atlas_size": 62,
        "hemisphere": None,
        "bounds": {"center": [0, 0, 0], "radius": 0},
        "files": good["files"][::-1],
    }
    for key, value in faults.items():
        write_manifest(prop, {**good, key: value})
        assert key in kiln("verify", prop, status=1).stderr
