"""What lies far from a room, and where the room itself lies, must not change its light."""

import tomllib

import numpy as np
import pytest
from artifacts import read_probes
from captures import even_sky, read_cubes, write_recipe
from gltf_builder import Scene, box, box_faces, ground, merge, sphere, turn
from lightmap_files import Lightmap
from numpy.testing import assert_allclose
from probe_scenes import volume

FAR = 1e6
CUBE = box((-0.5,) * 3, (0.5,) * 3)
WALLS = box_faces((-2, 0, -2), (2, 3, 2), inward=True)
FLOOR = WALLS.pop(3)
LAMP = np.array([0.53, 1.47, -0.41])


def room(scene, at=(0, 0, 0), floor=FLOOR, joined=()):
    """Closed, with a lamp; only its floor reflects."""
    scene.add("Walls", merge([*WALLS, *joined]), scene.lambert(0), translation=at)
    scene.add("Floor", floor, scene.lambert(1), translation=at)
    scene.light("Lamp", "point", 1, translation=(LAMP + at).tolist())
    return np.array(at, float)


def beside(*strays, glow=0):
    def build(scene):
        for shape, place in strays:
            scene.add("Stray", shape, scene.emissive(glow, albedo=0.5), translation=place)
        return room(scene)

    return build


def far_room(scene):
    scene.add("Stray", CUBE, scene.lambert())
    return room(scene, (FAR, FAR / 2, -FAR))


def vast_floor(scene):
    at = room(scene, floor=ground(FAR).moved((FAR / 8, 0, -FAR / 4)))
    scene.node(1).update(rotation=turn((0, 1, 0), 31).tolist(), scale=[-1, 1, 1])
    return at


CASES = {
    "a cube": beside((CUBE, (FAR, 0, 0))),
    "a large, finely cut ball": beside((sphere(9, segments=64), (0, FAR, FAR))),
    "several that glow": beside(
        *[(CUBE, (FAR * x, 0, FAR * z)) for x, z in [(1, 0), (-3, 1), (0, 9), (2, 2)]], glow=1e4
    ),
    "a dome off centre": beside((sphere(FAR, inward=True), (FAR / 2, 0, 0))),
    "a cube in the room's mesh": lambda scene: room(scene, joined=[CUBE.moved((FAR, 0, 0))]),
    "a larger hall": beside((box((-9,) * 3, (9,) * 3, inward=True), (-FAR, 0, 0))),
    "the room far away": far_room,
    "a vast floor": vast_floor,
}


def floor_light(x, z):
    return LAMP[1] / ((x - LAMP[0]) ** 2 + LAMP[1] ** 2 + (z - LAMP[2]) ** 2) ** 1.5


def light_from_floor(height):
    """The irradiance from below, above the middle of the floor."""
    x, z = np.meshgrid(*[(np.arange(400) + 0.5) / 100 - 2] * 2)
    return (floor_light(x, z) / np.pi * height**2 / (x * x + height**2 + z * z) ** 2).sum() / 100**2


@pytest.fixture(params=CASES)
def case(request, tmp_path):
    """Writes the scene, and returns the middle of the room's floor."""
    scene = Scene()
    at = CASES[request.param](scene)
    scene.write(tmp_path / "scene.glb")
    return at


def test_probes_cubes_and_lightmaps_keep_their_light(kiln, tmp_path, device, case, request):
    eye, out = case + (0, 1, 0), tmp_path / "tmp/out"
    cube = f"position = {eye.tolist()}\nmin = {(eye - 2).tolist()}\nmax = {(eye + 2).tolist()}\nresolution = 16\n"
    has_lightmap = "vast" not in request.node.name
    lightmap = '[lightmap]\nnodes = ["Floor"]\nsize = 64\nsamples = 16\n' if has_lightmap else ""
    write_recipe(tmp_path, f'{even_sky(1)}{volume(eye)}[[reflection]]\nname = "cube"\n{cube}{lightmap}', samples=64)
    kiln("bake", "--scene", ".", "--out", out, "--device", device)

    assert read_probes(out / "main").lobes[0, 0, 3, 0] == pytest.approx(light_from_floor(1), rel=0.02)
    straight_down = read_cubes(out / "reflections/cube")[0][0, 3, 7:9, 7:9, 0].mean()
    assert straight_down == pytest.approx(floor_light(0, 0) / np.pi, rel=0.02)
    if has_lightmap:
        x, z = np.array([[0.5, -1.2, 1.5], [-0.4, 0.9, 1.3]])
        light = Lightmap(out / "lightmap").light("Floor", case + np.stack([x, 0 * x, z], axis=-1))
        assert_allclose(light, floor_light(x, z), rtol=0.01)


def test_init_fits_its_reflection_to_a_room(kiln, tmp_path, case, request):
    kiln("init", tmp_path / "scene.glb")
    cubes = tomllib.loads((tmp_path / "bake.toml").read_text())["reflection"]
    assert [cube["name"] for cube in cubes] == ["room-1", "outdoors"][: 1 + ("vast" in request.node.name)]
    middle = (-FAR, 0, 0) if "hall" in request.node.name else case
    for cube in cubes:
        assert_allclose([cube["min"], cube["max"]], [middle, middle], atol=20)


def test_artifacts_far_apart_are_each_traced_from_nearby(kiln, tmp_path):
    scene = Scene()
    places = [room(scene, (x, 0, 0)) for x in (-FAR, FAR, 0)]
    scene.write(tmp_path / "scene.glb")
    write_recipe(
        tmp_path, even_sky(1) + "".join(volume(at + (0, 1, 0), name=f"v{i}") for i, at in enumerate(places)), samples=64
    )
    kiln("bake", "--scene", ".", "--out", "tmp/out")
    for i in range(len(places)):
        assert read_probes(tmp_path / f"tmp/out/v{i}").lobes[0, 0, 3, 0] == pytest.approx(light_from_floor(1), rel=0.02)


def test_a_volume_that_spans_rooms_far_apart_lights_each(kiln, tmp_path, device):
    """The probes between the rooms see only sky."""
    scene = Scene()
    room(scene), room(scene, (FAR, 0, FAR)), room(scene, (FAR, 0, 0))
    scene.write(tmp_path / "scene.glb")
    grid = f'[[volumes]]\nname = "v"\nmin = [0, 1, 0]\nmax = [{FAR}, 1, {FAR}]\nspacing = {FAR / 2}\n'
    write_recipe(tmp_path, even_sky(1) + grid, samples=64)
    kiln("bake", "--scene", ".", "--out", "tmp/out", "--device", device)
    from_below = read_probes(tmp_path / "tmp/out").lobes[0, :, 3, 0]
    assert_allclose(from_below[[0, 2, 8]], light_from_floor(1), rtol=0.02)
    assert_allclose(from_below[[1, 3, 4, 5, 6, 7]], from_below[4], rtol=0.02)
