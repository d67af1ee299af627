"""Receivers that lie far apart are each lit as they would be near the origin."""

import shutil

import numpy as np
from artifacts import snapshot
from captures import even_sky
from gltf_builder import Scene, box, box_faces, merge, quad, sphere
from numpy.testing import assert_allclose

DARK = even_sky(0)
PLACES = np.array([(0, 0, 0), (1e3, 0, 0), (-1e6, 5e5, 0), (0, 0, 1e7)])
WALLS = box_faces((-2, 0, -2), (2, 3, 2), inward=True)
FLOOR = WALLS.pop(3)
SPOTS = np.array([(1.1, 0, -0.4), (-1.2, 0, 0.9), (1.9, 0, 1.3)])
LAMP = np.array([0.5, 0.75, -0.25])


def rooms(places, albedo=0, floor=FLOOR, **floor_keys):
    """Each has a lamp that is brighter than the last, so that no room can pass for another."""
    scene = Scene()
    for i, at in enumerate(np.array(places, float)):
        scene.add(f"Walls{i}", merge(WALLS), scene.lambert(albedo), translation=at.tolist())
        scene.add(f"Floor{i}", floor, scene.lambert(albedo, **floor_keys), translation=at.tolist())
        scene.light(f"Lamp{i}", "point", i + 1, translation=(LAMP + at).tolist())
    return scene


def direct(spots):
    return LAMP[1] / np.linalg.norm(spots - LAMP, axis=-1) ** 3


def floor_light(made, i, at, spots=SPOTS):
    return made.light(f"Floor{i}", spots + at) / (i + 1)


def test_every_room_gets_its_own_direct_light(bake, device):
    made = bake(rooms(PLACES), "texels_per_metre = 16", DARK, "--device", device, samples=4)
    for i, at in enumerate(PLACES):
        assert_allclose(floor_light(made, i, at), direct(SPOTS), rtol=0.01)
    assert "warning" not in bake.done.stderr


def test_every_room_gets_its_own_bounces(bake, device):
    """With enough paths for a radiance cache in each."""
    keys = "texels_per_metre = 8"
    alone = floor_light(bake(rooms(PLACES[:1], 0.7), keys, DARK, "--device", device, samples=64), 0, 0)
    assert (alone > direct(SPOTS) + 0.1).all()
    made = bake(rooms(PLACES[::2], 0.7), keys, DARK, "--device", device, samples=64)
    for i, at in enumerate(PLACES[::2]):
        assert_allclose(floor_light(made, i, at), alone, rtol=0.05)


def test_one_mesh_may_hold_rooms_that_are_far_apart(bake):
    scene, places = Scene(), np.array([(0, 0, 0), (2**16, 0, 0)])
    for name, shape in (("Walls", merge(WALLS)), ("Floor", FLOOR)):
        scene.add(name, merge([shape.moved(at) for at in places]), scene.lambert(0))
    for i, at in enumerate(places):
        scene.light(f"Lamp{i}", "point", i + 1, translation=(LAMP + at).tolist())
    made = bake(scene, "texels_per_metre = 16", DARK, samples=4)
    for i, at in enumerate(places):
        assert_allclose(made.light("Floor", SPOTS + at), (i + 1) * direct(SPOTS), rtol=0.01)


def test_far_floors_that_face_down_are_turned(bake):
    made = bake(rooms(PLACES, floor=FLOOR.flipped(), doubleSided=True), "texels_per_metre = 16", DARK, samples=4)
    for i, at in enumerate(PLACES):
        assert_allclose(floor_light(made, i, at), direct(SPOTS), rtol=0.02)


def test_far_floors_are_split_at_walls(bake):
    scene = rooms(PLACES)
    for at in PLACES:
        scene.add("Partition", quad((-1.03, 2, 0), (0, 0, -6), (0, 4, 0)), scene.lambert(0), translation=at.tolist())
    made = bake(scene, "texels_per_metre = 12", DARK, samples=4)
    before, behind = (np.array([(x, 0, z) for z in (-1, 0.3, 1)]) for x in (-1.025, -1.035))
    for i, at in enumerate(PLACES):
        assert_allclose(floor_light(made, i, at, before), direct(before), rtol=0.05)
        assert not floor_light(made, i, at, behind).any()


def test_a_road_through_many_clusters_has_no_seam(bake):
    """A wall beside it hides part of the sky, which makes the texels noisy."""
    scene, length, count = Scene(), 64, 160
    for i in range(count):
        piece = quad((0, 0, 0), (length, 0, 0), (0, 0, -4))
        scene.add(f"Road{i}", piece, scene.lambert(0), translation=(i * length, 0, 0))
    scene.add("Wall", quad((0, 2, -2.5), (4 * count * length, 0, 0), (0, 4, 0)), scene.lambert(0))
    along = np.linspace(-0.5, 0.5, length)[:, None] * (length, 0, 0)
    for denoise in ("true", "false"):
        made = bake(scene, f'texels_per_metre = 1\nexclude = ["Wall"]\ndenoise = {denoise}', samples=4)
        joints = [[((i + 0.5) * length, 0, z) for z in (-1, 0, 1)] for i in range(count - 1)]
        left, right = (np.array([made.light(f"Road{i + k}", at) for i, at in enumerate(joints)]) for k in (0, 1))
        assert abs(left - right).max() < 0.02 * left.mean()
        light = [made.light(f"Road{i}", along + (i * length, 0, 0)).mean() for i in range(count)]
        assert_allclose(np.reshape(light, (-1, 16)).mean(1), np.mean(light), rtol=0.03)
    assert_allclose(np.mean(light), np.pi / 2 * (1 + 2.5 / np.hypot(2.5, 4)), rtol=0.01)


def test_rooms_are_served_before_solids_and_the_rest_are_named(bake):
    scene = rooms(PLACES)
    scene.add("Heavy", sphere(1, (0, 50, 0), segments=256), scene.lambert())
    for i in range(200):
        scene.add("Stray", box((0, 0, 0), (5, 5, 5)), scene.lambert(), translation=(2e4 * (i + 1), 0, 1e5))
    made = bake(scene, 'texels_per_metre = 12\nexclude = ["Heavy"]\nsize = 512', DARK, samples=1)
    for i, at in enumerate(PLACES):
        assert_allclose(floor_light(made, i, at), direct(SPOTS), rtol=0.1)
    assert '"Stray" lies far from all 31 places' in bake.done.stderr


def test_bytes_do_not_depend_on_threads_or_shards(bake, kiln, tmp_path):
    bake(rooms(PLACES[:3], 0.3), "texels_per_metre = 6", DARK, "--threads", 2, samples=512)
    alone = snapshot(bake.folder)
    shutil.rmtree(tmp_path / "tmp")
    again = ("bake", "--scene", ".", "--out", "tmp/out", "--threads", 3)
    assert "of 2 units, 1 were computed" in kiln(*again, "--shard", "1/2").stderr
    assert "1 were computed and 1 reused" in kiln(*again).stderr
    assert snapshot(bake.folder) == alone
