import hashlib
import re
import struct

import numpy as np
import pytest
from artifacts import AXES, read_manifest, snapshot, write_manifest
from captures import cube_rays, even_sky, read_cubes, write_recipe
from gltf_builder import Scene, box, box_faces, ground, quad, write_hdr

BAKE = ("bake", "--scene", ".", "--out", "tmp/out")


def reflection(name="cube", position=(0, 0, 0), resolution=8, more=""):
    box_keys = f"position = {list(position)}\nmin = [-2, -2, -2]\nmax = [2, 2, 2]\n"
    return (
        "[[reflection]]\n" + (f'name = "{name}"\n' if name else "") + f"{box_keys}resolution = {resolution}\n{more}\n"
    )


@pytest.fixture
def cube(tmp_path):
    return tmp_path / "tmp/out/reflections/cube"


def write_speck(folder):
    """A scene that no ray meets."""
    scene = Scene()
    scene.add("Speck", ground(1e-3, -50), scene.lambert())
    scene.write(folder / "scene.glb")


def write_floor(folder):
    scene = Scene()
    scene.add("Floor", ground(1e3, -1), scene.lambert(0.5))
    scene.write(folder / "scene.glb")


def test_each_face_shows_its_wall_the_right_way_up(kiln, tmp_path, cube, device):
    colors = np.array([[1, 0, 0], [0, 2, 2], [0, 3, 0], [4, 0, 4], [0, 0, 5], [6, 6, 0]])
    markers = np.array(
        [
            [1, 0.625, 0.375],
            [-1, 0.625, -0.375],
            [-0.375, 1, -0.625],
            [-0.375, -1, 0.625],
            [-0.375, 0.625, 1],
            [0.375, 0.625, -1],
        ]
    )
    eye = np.array([0.5, -0.25, 1])
    scene = Scene()
    for wall, color, axis, marker in zip(box_faces((-2, -2, -2), (2, 2, 2), True), colors, AXES, markers, strict=True):
        scene.add("Wall", wall, scene.emissive(color))
        edges = 0.025 * np.roll(axis, 1), 0.025 * np.roll(axis, 2)
        scene.add("Marker", quad(eye + 0.1 * marker, *edges), scene.emissive(9))
    scene.write(tmp_path / "scene.glb")
    write_recipe(tmp_path, reflection(position=eye.tolist()) + reflection("middle"))
    kiln(*BAKE, "--device", device)

    texels, rays = read_cubes(cube)[0][0], cube_rays(8)[0]
    is_marker = (texels[..., :3] > 8.9).all(-1)
    assert np.argwhere(is_marker).tolist() == [[face, 1, 2] for face in range(6)]
    distance = ((np.copysign(2, rays) - eye) / rays).min(-1)
    distance[is_marker] = 0.1 * np.linalg.norm(markers, axis=-1)
    np.testing.assert_allclose(texels[..., 3], 1 / distance, rtol=2**-11 + 1e-5)
    middle = read_cubes(cube.with_name("middle"))[0][0]
    np.testing.assert_array_equal(np.median(middle[..., :3], axis=(1, 2)), colors)


def test_a_uniform_sky_is_one_value_in_every_mip(kiln, tmp_path, cube, device):
    write_speck(tmp_path)
    write_recipe(tmp_path, reflection(resolution=16), anchors=(12, 20))
    assert "clip" not in kiln(*BAKE, "--device", device).stderr
    expected = np.float16([[0.5, 0.7, 1, 0], [0.075, 0.105, 0.15, 0]])
    for mip in read_cubes(cube):
        assert (mip == expected[:, None, None, None]).all()


def test_every_anchor_of_a_floor_has_its_closed_form_and_mips_keep_the_mean(kiln, tmp_path, cube, device):
    write_floor(tmp_path)
    write_recipe(tmp_path, reflection(resolution=32, more="anchors = [8, 12]"))
    kiln(*BAKE, "--device", device, "--anchors", "1,2,3")
    mips = read_cubes(cube)
    suns = [1.55648 * 0.60565 * np.array([1, 0.93603, 0.87951]), 1.92876 * 0.93003 * np.array([1, 0.93837, 0.88349])]
    for floor, sun in zip(mips[0][:, 3], suns, strict=True):
        np.testing.assert_allclose(floor[..., :3] / (0.5 * (sun / np.pi + [0.5, 0.7, 1])), 1, atol=0.002)
    means = [np.einsum("afrcx,frc->ax", mip, cube_rays(mip.shape[2])[1]) for mip in mips[:3]]
    np.testing.assert_allclose(means[1:], [means[0]] * 2, rtol=0.02)


def test_a_hard_sun_stays_finite_and_smooth_and_its_clipping_is_reported(kiln, tmp_path, cube, device):
    write_speck(tmp_path)
    sky = np.ones((256, 512, 3))
    sky[96:120, 250:274] = 2e5
    write_hdr(tmp_path / "sky.hdr", sky)
    write_recipe(tmp_path, '[sky]\nkind = "hdr"\npath = "sky.hdr"\n' + reflection(resolution=32))
    warning = kiln(*BAKE, "--device", device).stderr
    mips = [mip[0] for mip in read_cubes(cube)]
    assert all(np.isfinite(mip).all() for mip in mips) and mips[0].max() == 65504

    rays, weights = cube_rays(32)
    sky_mean = np.average(sky[..., 0].mean(1), weights=np.sin((np.arange(256) + 0.5) * np.pi / 256))
    reported = float(re.search(r"reflection cube at 12h: half floats clip ([\d.]+)% of the light", warning)[1])
    assert reported == pytest.approx(100 * (1 - (mips[0][..., 0] * weights).sum() / sky_mean), abs=1)
    for level, mip in enumerate(mips[1:], 1):
        cosines = cube_rays(32 >> level)[0].reshape(-1, 3) @ rays.reshape(-1, 3).T
        lobe = np.maximum(cosines, 0) * weights.ravel() / ((1 + cosines) / 2 * ((level / 5) ** 4 - 1) + 1) ** 2
        np.testing.assert_allclose(mip[..., 0].ravel(), lobe @ mips[0][..., 0].ravel() / lobe.sum(1), rtol=0.02)


def test_emitter_scales_apply_directly_and_after_bounces(kiln, tmp_path, cube, device):
    scene = Scene()
    scene.add("Floor", ground(1e3, -1), scene.lambert(0.5))
    scene.add("Ceiling", ground(1e3, 1), scene.lambert())
    scene.write(tmp_path / "scene.glb")
    emitter = (
        '[[emitter]]\nnode = "Ceiling"\npreset = "matte"\ncolor = [1, 1, 1]\nintensity = 2\nscales = [0, 0.5, 3]\n'
    )
    write_recipe(tmp_path, even_sky(0) + emitter + reflection(), anchors=(6, 12, 18), samples=64)
    kiln(*BAKE, "--device", device)
    faces = read_cubes(cube)[0][..., :3].mean(axis=(2, 3, 4))
    np.testing.assert_allclose(faces[:, 2:4], [[0, 0], [1, 0.5], [6, 3]], rtol=0.01)


@pytest.mark.parametrize("shared", ["true", "false"])
def test_a_glowing_room_sums_all_of_its_bounces(kiln, tmp_path, cube, device, shared):
    scene = Scene()
    scene.add("Room", box((-2, -2, -2), (2, 2, 2), True), scene.emissive(1, albedo=0.5))
    scene.write(tmp_path / "scene.glb")
    write_recipe(
        tmp_path, f"share_bounces = {shared}\n" + reflection(resolution=32), samples=48 if shared == "true" else 8
    )
    kiln(*BAKE, "--device", device)
    np.testing.assert_allclose(read_cubes(cube)[-1][..., :3], 2, rtol=0.01)


def test_the_manifest_holds_the_defaults(kiln, tmp_path, cube):
    write_speck(tmp_path)
    unnamed = "[[reflection]]\nposition = [0, 1, 0]\nmin = [0, 0, 0]\nmax = [1, 1, 1]\n"
    write_recipe(tmp_path, reflection(more="fade = 0\npriority = -1.5\nanchors = [9.5]") + unnamed, samples=1)
    kiln(*BAKE)
    manifest = read_manifest(cube.with_name("reflection-001"))
    assert re.fullmatch("[0-9a-f]{64}", manifest.pop("scene_hash"))
    assert [(entry["path"], entry["bytes"]) for entry in manifest.pop("files")] == [("cube-000.bin", 4_194_304)]
    box_keys = {"position": [0, 1, 0], "min": [0, 0, 0], "max": [1, 1, 1]}
    assert manifest == {
        "schema_version": 1,
        "spec": {"name": None, **box_keys, "resolution": 256, "anchors": None, "fade": 0.25, "priority": 0},
        "anchors": [12],
        "sample_count": 1,
        "seed": 7,
        "format": "cube_array_rgba16f_ggx_mips_inverse_distance_face_major_le_v2",
        "color_space": "linear_rec709_radiance",
        "coordinates": "right_handed_y_up_px_nx_py_ny_pz_nz",
    }
    spec = read_manifest(cube)["spec"]
    assert (spec["name"], spec["anchors"], spec["fade"], spec["priority"]) == ("cube", [9.5], 0, -1.5)


def test_editing_one_reflection_rebakes_it_alone(kiln, tmp_path, cube):
    write_floor(tmp_path)
    volume = '[[volumes]]\nname = "room"\nmin = [0, 0, 0]\nmax = [0, 0, 0]\nspacing = 1\n'
    write_recipe(tmp_path, reflection() + reflection("other") + volume)
    kiln(*BAKE)
    assert (tmp_path / "tmp/out/room/probe-000.bin").exists()
    assert kiln(*BAKE).stdout.count("unchanged") == 3
    before, kept = snapshot(cube), (cube.with_name("other") / "cube-000.bin").stat()

    write_recipe(tmp_path, reflection(position=(0, 1, 0)) + reflection("other") + volume)
    assert "--force" in kiln(*BAKE, status=1).stderr
    assert snapshot(cube) == before
    assert "other: unchanged" in kiln(*BAKE, "--force").stdout
    assert snapshot(cube)["cube-000.bin"] != before["cube-000.bin"]
    assert (cube.with_name("other") / "cube-000.bin").stat().st_mtime_ns == kept.st_mtime_ns

    whole = snapshot(cube)
    (cube / "cube-000.bin").write_bytes(before["cube-000.bin"])
    kiln(*BAKE, "--force")
    assert snapshot(cube) == whole
    assert "unchanged" not in kiln(*BAKE, "--force").stdout


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        (reflection(resolution=48), "power of two"),
        (reflection(resolution=2), "resolution"),
        (reflection(resolution=2048), "1024"),
        (reflection(position=(0, 2.5, 0)), "position must lie in the box, but its y is 2.5"),
        (reflection().replace("max = [2, 2, 2]", "max = [2, 2, -2]"), "min must be less than max, but on z"),
        (reflection(more="fade = -1"), "fade"),
        (reflection(more="anchors = []"), "anchors"),
        (reflection(more="anchors = [12, 8]"), "increasing"),
        (reflection("../up"), "name"),
        (reflection() + reflection(), "cube"),
        (reflection("reflection-001") + reflection(None), "unnamed reflection on line 12"),
        ("[[reflection]]\nmin = [0, 0, 0]\nmax = [1, 1, 1]\n", "position"),
    ],
)
def test_bad_tables_are_refused_with_their_line(kiln, tmp_path, tables, words):
    write_speck(tmp_path)
    write_recipe(tmp_path, tables)
    error = kiln(*BAKE, status=1).stderr
    assert words in error and re.search(r"bake\.toml:\d+", error)
    assert not (tmp_path / "tmp/out").exists()


def test_the_reader_takes_version_1_and_refuses_faults(kiln, tmp_path, cube):
    write_speck(tmp_path)
    write_recipe(tmp_path, reflection(resolution=4))
    kiln(*BAKE)
    good, texels = read_manifest(cube), (cube / "cube-000.bin").read_bytes()

    def verify(data=texels, spec=(), status=1, **fields):
        (cube / "cube-000.bin").write_bytes(data)
        files = [{"path": "cube-000.bin", "bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}]
        write_manifest(cube, {**good, "files": files, "spec": {**good["spec"], **dict(spec)}, **fields})
        return kiln("verify", cube, status=status).stderr

    verify(format="cube_array_rgba16f_ggx_mips_face_major_le_v1", newer_field=1, status=0)
    assert "format" in verify(format="cube_array_rgba16f_v3")
    assert "spec.shape" in verify(spec={"shape": "sphere"})
    assert "spec.name" in verify(spec={"name": "a/b"})
    assert "power of two" in verify(spec={"resolution": 6})
    assert "position must lie in the box" in verify(spec={"position": [9, 0, 0]})
    assert "spec.fade" in verify(spec={"fade": -1})
    assert "files" in verify(anchors=[8, 12])
    assert "bytes" in verify(texels[:-8])
    assert "header" in verify(texels[:12] + struct.pack("<I", 2) + texels[16:])
    for value in (-1, np.inf, np.nan):
        assert "negative or not finite" in verify(texels[:-2] + struct.pack("<e", value))
