"""Probe bakes against closed forms, on both devices."""

import itertools
import struct

import numpy as np
import pytest
from artifacts import AXES, snapshot
from gltf_builder import Scene, box, box_faces, ground, merge, quad, sphere, turn
from numpy import pi
from numpy.testing import assert_allclose
from probe_scenes import ProbeBaker, even_sky, volume

ROUNDED_PI = 0x4248


@pytest.fixture
def bake(kiln, tmp_path, device):
    return ProbeBaker(kiln, tmp_path, device)


def scene_of(geometry, **material):
    scene = Scene()
    scene.add("Thing", geometry, scene.lambert(**material))
    return scene


def empty_scene():
    return scene_of(ground(1e-3, y=-100))


def test_a_unit_sky_gives_pi_in_the_known_file(bake):
    probes = bake(empty_scene(), even_sky(1) + volume(0))
    data = (bake.out / "probe-000.bin").read_bytes()
    header = struct.pack("<8s4I7f12x", b"PITOPRB1", 2, 1, 1, 1, *[0] * 6, 0.5)
    assert data[:64] + data[112:] == header + struct.pack("<16H", *[0x4400] * 6, *[0x4C00] * 6, 0, 0, 0, 1)
    lobes = np.frombuffer(data[64:112], "<i2").reshape(6, 4)
    assert np.abs(lobes[:, :3] - ROUNDED_PI).max() <= 1 and not lobes[:, 3].any()
    assert probes.manifest["rounds"] == [{"enabled": 1, "active": [1, 1, 1, 0]}]
    assert_allclose(probes.harmonics[0, 0, :, 0], [np.sqrt(4 * pi)] + [0] * 8, atol=0.02)


def test_a_lambert_ground_under_a_unit_sky(bake):
    albedo = np.array([0.2, 0.5, 0.8])
    lobes = bake(scene_of(ground(4000), albedo=albedo), even_sky(1) + volume((0, 1, 0)), samples=256).lobes[0, 0]
    side = pi * (1 + albedo) / 2
    assert_allclose(lobes, [side, side, [pi] * 3, pi * albedo, side, side], rtol=0.01)


def test_the_sun_arrives_only_by_its_bounce(bake):
    tables = even_sky(0).replace("irradiance = 0", "irradiance = 2") + volume((0, 1, 0))
    lobes = bake(scene_of(ground(4000), albedo=0.5), tables, samples=256).lobes[0, 0, :, 0]
    assert_allclose(lobes, [0.5, 0.5, 0, 1, 0.5, 0.5], rtol=0.01)


def glowing_box():
    return scene_of(box((-2, -2, -2), (2, 2, 2), inward=True), albedo=0.8, emission=1)


def test_a_closed_glowing_box_gives_five_pi(bake):
    lobes = bake(glowing_box(), even_sky(0) + volume((0.3, -0.5, 0.1)), samples=2048).lobes
    assert_allclose(lobes, 5 * pi, rtol=0.01)


def test_the_radiance_cache_keeps_the_closed_boxs_level(bake):
    """One probe is noisy at so few samples, but each layer of 81 must average out."""
    probes = bake(glowing_box(), even_sky(0) + volume(-1.5, 1.5, 0.375), samples=8)
    assert probes.enabled.all()
    assert_allclose(probes.lobes[0, ..., 0].reshape(9, 81, 6).mean(1), 5 * pi, rtol=0.01)


def test_each_lobe_takes_its_share_of_six_coloured_walls(bake):
    colors = np.array([[1, 0, 0], [0, 1, 1], [0, 1, 0], [1, 0, 1], [0, 0, 1], [1, 1, 0]])
    scene = Scene()
    for color, wall in zip(colors, box_faces((-1, -1, -1), (1, 1, 1), inward=True), strict=True):
        scene.add("Wall", wall, scene.emissive(color))
    own = 4 / pi * np.arctan(np.sqrt(0.5)) * np.sqrt(0.5)
    assert own == pytest.approx(0.554, abs=5e-4)
    facing = AXES @ AXES.T
    shares = np.where(facing > 0, own, np.where(facing == 0, (1 - own) / 4, 0))
    assert_allclose(bake(scene, even_sky(0) + volume(0), samples=4096).lobes[0, 0], pi * shares @ colors, rtol=0.01)


def irradiance_from(mesh, point, radiance):
    """On the six axes, from the triangles of a small convex mesh that face the point."""
    a, b, c = mesh.positions[mesh.triangles].transpose(1, 0, 2)
    toward = (a + b + c) / 3 - point
    distance = np.linalg.norm(toward, axis=1, keepdims=True)
    solid_angle = np.maximum(-(np.cross(b - a, c - a) / 2 * toward).sum(1, keepdims=True), 0) / distance**3
    return radiance * (solid_angle * np.maximum(toward / distance @ AXES.T, 0)).sum(0)


@pytest.mark.parametrize("shape", ["ball", "panel"])
def test_a_small_lamp_is_found_from_any_direction(bake, shape):
    """The probes lie all around the lamp, 2 to 3.5 m from it."""
    lamp = sphere(0.01) if shape == "ball" else quad((0, 0, 0), (0.02, 0, 0), (0, 0.012, 0.016))
    seen = lamp if shape == "ball" else merge([lamp, lamp.flipped()])
    probes = bake(scene_of(lamp, albedo=0, emission=5000), even_sky(0) + volume(-2, 2, 2), samples=16)
    for point, lobes in zip(probes.grid_positions, probes.lobes[0, ..., 0], strict=True):
        expected = irradiance_from(seen, point, 5000)
        if point.any() and expected.max() > 0:
            assert_allclose(lobes, expected, rtol=0.02, atol=0.002 * expected.max(), err_msg=f"at {point}")


def test_buried_probes_leave_and_do_not_darken(bake):
    """A white solid under a unit sky has radiance 1 itself, so there is pi everywhere outside it."""
    low, high = np.array([-0.9, -0.5, -0.85]), np.array([0.6, 0.85, 0.8])
    probes = bake(scene_of(box(low, high), albedo=1), even_sky(1) + volume(-1, 1), samples=32)

    def is_buried(points):
        return ((points >= low) & (points <= high)).all(1)

    moved = probes.offsets.any(1)
    assert (moved | ~probes.enabled).tolist() == is_buried(probes.grid_positions).tolist()
    assert moved.any() and not is_buried(probes.positions[probes.enabled]).any()
    assert not probes.enabled[probes.index_at((0, 0, 0))] and not probes.lobes[0, ~probes.enabled].any()
    for normal in AXES:
        on_face = np.where(normal > 0, high, np.where(normal < 0, low, 0.1))
        assert_allclose(bake.sample(on_face, normal), pi, rtol=0.01)
        assert_allclose(bake.sample(on_face + 0.05 * normal, -normal), pi, rtol=0.01)


def test_a_lit_room_with_unflipped_normals_keeps_its_probes(bake):
    scene = scene_of(box((-2, -2, -2), (2, 2, 2)), albedo=0.5)
    assert not bake(scene, even_sky(1) + volume(-1, 1, 2)).enabled.any()
    scene.add("Lamp", sphere(0.1, segments=8), scene.emissive(100))
    probes = bake(scene, even_sky(1) + volume(-1, 1, 2))
    assert probes.enabled.all() and not probes.offsets.any() and probes.lobes.min() > 0


def test_a_wall_of_open_sheets_disables_only_its_dark_probes(bake):
    def sheets(faces):
        scene = Scene()
        for face in box_faces((-1, -1, -1), (1, 1, 1))[:faces]:
            scene.add("Sheet", face, scene.lambert())
        return scene

    assert bake(sheets(6), even_sky(1) + volume(0, (2, 0, 0), 2)).enabled.tolist() == [False, True]
    assert bake(sheets(5), even_sky(1) + volume(0, (2, 0, 0), 2)).enabled.all()


def rotate(points, axis, degrees):
    *xyz, w = turn(axis, degrees)
    return points + 2 * np.cross(xyz, np.cross(xyz, points) + w * points)


@pytest.mark.parametrize(("half", "degrees"), [(1.0, 0), (0.95, 25)])
def test_a_sealed_room_stays_dark(bake, half, degrees):
    """Under the default sun and sky, on a grid large enough for a radiance cache."""
    inner, outer, axis = np.full(3, half), np.full(3, half + 0.1), (1, 3, 2)
    scene = Scene()
    walls = merge([box(-outer, outer), box(-inner, inner, inward=True)])
    scene.add("Room", walls, scene.lambert(0.8), rotation=turn(axis, degrees))
    scene.add("Ground", ground(40, y=-2.2), scene.lambert(0.5))
    probes = bake(scene, volume(-2, 2), samples=8)
    depth = half - np.abs(rotate(probes.positions, axis, -degrees)).max(1)
    outside_level = probes.lobes[0, depth < -0.1].mean()
    assert outside_level > 1 and probes.lobes[0, depth > 0].max() < 1e-3 * outside_level
    for corner in itertools.product((-1, 1), repeat=3):
        at = rotate(np.array(corner) * (half - 0.05), axis, degrees)
        assert bake.sample(at, at).max() < 0.02 * outside_level
    beside = rotate(np.array([half + 0.1, 0, 0]), axis, degrees)
    assert bake.sample(beside, beside).min() > 0.5 * outside_level


def yard(**placement):
    scene = Scene()
    root = scene.add("Root", **placement)
    scene.add("Ground", ground(20), scene.lambert((0.6, 0.5, 0.3)), parent=root)
    scene.add("Block", box((0.375, 0, -0.8), (1.5, 1.2, 0.8)), scene.lambert(0.7), parent=root)
    scene.add("Lamp", sphere(0.1, (-1, 1.5, 0), segments=8), scene.emissive(30), parent=root)
    return scene


def test_place_and_size_do_not_change_the_light(bake):
    def bake_yard(shift, scale):
        offset = np.array([shift, 0, -shift])
        low, high, at = (offset + np.array([x, 0.5, 0]) * scale for x in (0, 1, 0.25))
        scene = yard(translation=offset, scale=[scale] * 3)
        return bake(scene, volume(low, high, 0.5 * scale), samples=512, anchors=(9,)), bake.sample(at, (1, 1, 0))

    home, sampled = bake_yard(0, 1)
    for shift, scale in [(100_000, 1), (0, 1000), (0, 0.001)]:
        away, sampled_away = bake_yard(shift, scale)
        assert home.enabled.tolist() == away.enabled.tolist() == [True, True, False]
        assert_allclose(away.offsets / scale, home.offsets, atol=1e-3)
        assert_allclose(away.mean_distance / scale, home.mean_distance, rtol=0.01)
        assert_allclose(away.lobes, home.lobes, rtol=0.01)
        assert_allclose(sampled_away, sampled, rtol=0.01)


def test_bytes_do_not_depend_on_threads(bake):
    results = []
    for threads in (1, 3):
        bake(yard(), volume((-1, 0, -1), (1, 1, 1)), "--threads", threads, samples=2, anchors=(9, 15))
        results.append(snapshot(bake.out))
    assert results[0] == results[1]


def test_bytes_do_not_depend_on_batches_or_pacing(bake, monkeypatch):
    """More layers along z leave the first layer's probes as they were, but in larger batches."""
    layers = []
    for far_z, direct in ((-1, "0"), (1, "0"), (1, "1")):
        monkeypatch.setenv("KILN_DIRECT", direct)
        bake(yard(), "share_bounces = false\n" + volume((-1, 0, -1), (1, 1, far_z)), samples=2)
        layers.append((bake.out / "probe-000.bin").read_bytes()[64 : 64 + 15 * 80])
    assert layers[0] == layers[1] == layers[2]
