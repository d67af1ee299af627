"""kiln init: a reflection for each room, in a box that fits it."""

import itertools
import tomllib

import numpy as np
import pytest
from building import HEIGHT, ROOM, WALL, building
from captures import read_cubes
from gltf_builder import Geometry, Scene, box, box_faces, ground, lathe, merge, quad, sphere, turn
from town import town

FACES = [shares for shares in itertools.product((0, 0.1, 0.5, 0.9, 1), repeat=3) if {0, 1} & set(shares)]


@pytest.fixture
def reflections(kiln, tmp_path):
    def run(scene):
        (tmp_path / "bake.toml").unlink(missing_ok=True)
        kiln("init", scene.write(tmp_path / "model.glb"))
        return tomllib.loads((tmp_path / "bake.toml").read_text())["reflection"]

    return run


def lit_scene(*shapes, lamps=((1, 2, 1),)):
    scene = Scene()
    for number, shape in enumerate(shapes):
        scene.add(f"Shape{number}", shape, scene.lambert())
    for place in lamps:
        scene.light("Lamp", "point", 1, translation=place)
    return scene


def weights(cubes, points):
    """Of each cube at each point, by the choice that docs/reflections.md gives."""
    points = np.atleast_2d(points)[:, None]
    low, high, place, fade = (np.array([cube[key] for cube in cubes]) for key in ("min", "max", "position", "fade"))
    seams = np.clip(np.minimum(points - low, high - points).min(axis=-1) / fade, 0, 1)
    scores = seams * [1 + cube.get("priority", 0) for cube in cubes] / (np.linalg.norm(points - place, axis=-1) + 0.001)
    scores[scores < np.sort(scores)[:, -min(2, len(cubes)), None]] = 0
    return scores / np.maximum(scores.sum(axis=1), 1e-30)[:, None] * (seams * (scores > 0)).max(axis=1)[:, None]


def captured_in(cubes, low, high):
    return [
        i for i, cube in enumerate(cubes) if (np.less(low, cube["position"]) & np.less(cube["position"], high)).all()
    ]


def surface_of(low, high, inset=0.0):
    low, high = np.add(low, inset), np.subtract(high, inset)
    return low + np.array(FACES) * (high - low)


def assert_owns(cubes, low, high, inset=0.0):
    """One cube is captured in the room, and lights all of its walls, floor and ceiling alone."""
    (own,) = captured_in(cubes, low, high)
    assert weights(cubes, surface_of(low, high, inset))[:, own].min() > 0.99


def test_each_room_of_a_town_has_a_cube_that_ends_in_its_walls(reflections):
    scene, rooms = town(12)
    cubes = reflections(scene)
    assert [cube["name"] for cube in cubes] == [*(f"room-{i + 1}" for i in range(len(rooms))), "outdoors"]
    assert {cube["resolution"] for cube in cubes} == {32}
    for room in rooms:
        own = int(np.argmin([np.linalg.norm(room.center - cube["position"]) for cube in cubes]))
        assert np.linalg.norm(room.center - cubes[own]["position"]) < (room.high - room.low)[::2].min() / 3
        low, high = room.bounds
        assert np.abs(np.subtract([cubes[own]["min"], cubes[own]["max"]], [low, high])).max() < 0.32
        shares = weights(cubes, room.at(FACES))
        assert shares[:, :-1].sum(axis=1).min() > 0.99
        if room.degrees % 90 == 0:
            assert shares[:, own].min() > 0.99
        if room.light == "none":
            assert shares[:, own].min() > 0.98
    assert weights(cubes, [room.to_world((3, 6.2, 3)) for room in rooms])[:, -1] == pytest.approx(1)


def test_the_cubes_show_their_own_rooms(reflections, kiln, tmp_path):
    scene, rooms = town(1, 60)
    cubes = reflections(scene)
    head, tables = (tmp_path / "bake.toml").read_text().split("[[volumes]]")
    tables = tables[tables.index("[[reflection]]") : tables.index("[lightmap]")]
    (tmp_path / "bake.toml").write_text(head + tables.replace("resolution = 64", "resolution = 8"))
    kiln("bake", "--scene", ".", "--out", "tmp/out", "--device", "cpu")
    *indoors, outdoors = [read_cubes(tmp_path / "tmp/out/reflections" / cube["name"])[0] for cube in cubes]
    for room in rooms:
        (own,) = captured_in(cubes, *room.bounds)
        noon, night = indoors[own][[1, 3], ..., :3].mean(axis=(1, 2, 3, 4))
        assert (noon > 0, night > 0.1) == (room.light != "none", room.light == "lamp")
        assert indoors[own][..., 3].max() < 1 / 0.45  # nothing is near
    assert (outdoors[0, 2, ..., 3] == 0).all() and (outdoors[0, 3, ..., 3] > 0).all()


def test_a_doorway_blends_its_two_rooms(reflections):
    cubes = reflections(building(3, 2))
    assert len(cubes) == 6
    for x, z in np.ndindex(3, 2):
        low = np.array([ROOM * x + WALL, 0, ROOM * z + WALL])
        assert_owns(cubes, low, low + (ROOM - 2 * WALL, HEIGHT, ROOM - 2 * WALL))
    through = weights(cubes, np.linspace((ROOM - 0.5, 0, 2), (ROOM + 0.5, 0, 2), 101))
    assert through.sum(axis=1) == pytest.approx(1, abs=1e-3)
    assert np.sort(through[50])[-2:] == pytest.approx([0.5, 0.5], abs=0.05)


def shuffled(shape):
    """Loose triangles that face either way."""
    corners = shape.positions[shape.triangles]
    turned = np.random.default_rng(1).random(len(corners)) < 0.5
    corners[turned] = corners[turned, ::-1]
    return Geometry(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))


@pytest.mark.parametrize("wind", [lambda shape: shape, Geometry.flipped, shuffled], ids=["out", "in", "soup"])
def test_walls_of_no_thickness_may_face_any_way(reflections, wind):
    shell = merge([box((0, 0, 0), (9, 3, 4)), quad((5, 1.5, 2), (0, 0, 4), (0, 3, 0), cuts=3)])
    cubes = reflections(lit_scene(wind(shell), lamps=[(1, 2, 1), (7, 2, 1)]))
    assert len(cubes) == 2
    assert_owns(cubes, (0, 0, 0), (5, 3, 4), inset=0.03)
    assert_owns(cubes, (5, 0, 0), (9, 3, 4), inset=0.03)
    assert weights(cubes, surface_of((0, 0, 0), (9, 3, 4))).sum(axis=1) == pytest.approx(1)


def test_a_doorway_without_a_lintel_still_parts_two_rooms(reflections):
    between = [box((4, 0, 0), (4.1, 2.5, 1.5)), box((4, 0, 2.5), (4.1, 2.5, 4))]
    cubes = reflections(lit_scene(box((0, 0, 0), (8, 2.5, 4), inward=True), *between))
    assert_owns(cubes, (0, 0, 0), (4, 2.5, 4))
    assert_owns(cubes, (4.1, 0, 0), (8, 2.5, 4))


def test_furniture_and_beams_neither_shrink_the_box_nor_hold_the_capture_point(reflections):
    furniture = [((0.2, 0, 0.8), (4, 0.6, 3.4)), ((0, 0, 0), (5, 2, 0.6)), ((2.1, 0, 1.6), (2.9, 1.9, 2.4))]
    beams = [((x, 2.55, 0), (x + 0.2, 2.8, 4)) for x in (1, 2.4, 3.8)]
    solids = np.array(furniture + beams)
    (cube,) = reflections(lit_scene(box((0, 0, 0), (5, 2.8, 4), inward=True), *(box(*solid) for solid in solids)))
    assert_owns([cube], (0, 0, 0), (5, 2.8, 4))
    gaps = cube["position"] - np.clip(cube["position"], solids[:, 0], solids[:, 1])
    assert np.linalg.norm(gaps, axis=1).min() > 0.4


def test_an_l_shaped_room_keeps_out_of_the_closet_in_its_corner(reflections):
    partitions = [box((5, 0, 4), (5.1, 3, 8)), box((5, 0, 4), (9, 3, 4.1))]
    cubes = reflections(lit_scene(box((0, 0, 0), (9, 3, 8), inward=True), *partitions))
    assert len(cubes) == 3
    assert_owns(cubes, (5.1, 0, 4.1), (9, 3, 8))
    (closet,) = captured_in(cubes, (5.1, 0, 4.1), (9, 3, 8))
    for arm in ((5, 3, 8), (9, 3, 4)):
        assert np.delete(weights(cubes, surface_of((0, 0, 0), arm)), closet, axis=1).sum(axis=1) == pytest.approx(1)


def test_a_booth_in_a_hall_outweighs_the_hall(reflections):
    booth = [box((3, 0, 3), (5.2, 2.5, 5.2)), box((3.1, 0.1, 3.1), (5.1, 2.4, 5.1), inward=True)]
    cubes = reflections(lit_scene(box((0, 0, 0), (14, 5, 12), inward=True), *booth))
    assert len(cubes) == 2
    assert weights(cubes, surface_of((3.1, 0.1, 3.1), (5.1, 2.4, 5.1)))[:, 1].min() > 0.99
    assert weights(cubes, surface_of((3, 0, 3), (5.2, 2.5, 5.2)))[:, 0] == pytest.approx(1)


def test_the_alcoves_beside_a_chimney_belong_to_the_room(reflections):
    cubes = reflections(lit_scene(box((0, 0, 0), (5, 3, 4), inward=True), box((1.5, 0, 0), (3.5, 3, 0.5))))
    assert_owns(cubes, (0, 0, 0), (5, 3, 4))


def attic():
    room = box((-3, 0, -5), (3, 3.2, 5), inward=True)
    x, y, z = room.positions.T
    return room.but(positions=np.stack([x * (1 - y / 3.21), y, z], axis=-1), normals=None)


@pytest.mark.parametrize(
    "shell",
    [
        lathe([(0, 6), (4, 3), (4, 0), (0, 0)], 48).flipped(),
        lathe([(0, 5), (5, 2.2), (5, 0), (0, 0)], 4).flipped(),
        sphere(5, inward=True),
        attic(),
    ],
    ids=["tower", "hipped roof", "ball", "attic"],
)
def test_a_room_that_is_no_box_is_covered(reflections, shell):
    cubes = reflections(lit_scene(shell))
    middles = shell.positions[shell.triangles].mean(axis=1)
    assert 1 <= len(cubes) <= 3 and all(cube["name"].startswith("room") for cube in cubes)
    assert weights(cubes, middles).sum(axis=1).mean() > 0.95


def test_a_courtyard_is_a_room_up_to_the_top_of_its_walls(reflections):
    wings = [((-9, -9), (9, -4)), ((-9, 4), (9, 9)), ((-9, -4), (-5, 4)), ((5, -4), (9, 4))]
    blocks = [box((low[0], 0, low[1]), (high[0], 6, high[1])) for low, high in wings]
    yard, outdoors = reflections(lit_scene(ground(100), *blocks, lamps=[]))
    assert np.array([yard["min"], yard["max"]]) == pytest.approx(np.array([(-5, 0, -4), (5, 6, 4)]), abs=0.5)
    assert outdoors["name"] == "outdoors" and np.abs(outdoors["position"]).max() > 9


def test_a_shed_with_an_open_side_ends_with_its_roof(reflections):
    shed = merge(box_faces((0, 0, 0), (5, 3, 4), inward=True)[1:])
    inside, _ = reflections(lit_scene(ground(100, y=-0.1), shed, box((15, 0, -5), (16, 8, 9)), lamps=[]))
    assert np.array([inside["min"], inside["max"]]) == pytest.approx(np.array([(0, 0, 0), (5, 3, 4)]), abs=0.5)


def test_props_and_solid_blocks_are_no_rooms(reflections):
    table = merge([box((-1, 0.7, -1), (1, 0.8, 1)), box((-1, 0, -1), (-0.9, 0.7, 1)), box((0.9, 0, -1), (1, 0.7, 1))])
    scene = lit_scene(ground(30), table, box((3, -0.5, 0), (7, 4, 4)), sphere(0.5, (0, 1.3, 0), inward=True), lamps=[])
    scene.node(2)["rotation"] = turn((0, 1, 0), 20)
    assert [cube["name"] for cube in reflections(scene)] == ["centre"]


def test_a_model_in_centimetres_gets_the_same_rooms(reflections, tmp_path):
    def boxes(scene):
        return np.array([[*cube["min"], *cube["max"], cube["fade"]] for cube in reflections(scene)[:-1]])

    scene, rooms = town(2, 100)
    expected = boxes(scene)
    roots = scene.json["scenes"][0]
    roots["nodes"] = [scene.append("nodes", {"children": roots["nodes"], "scale": [100] * 3})]
    found = boxes(scene) / 100
    assert len(found) == len(expected) == len(rooms)
    assert np.abs(found[:, None] - expected).max(axis=-1).min(axis=0).max() < 0.011
    assert "\nmetre = 100 " in (tmp_path / "bake.toml").read_text()


def test_the_ground_above_a_cellar_has_a_reflection(reflections):
    cubes = reflections(lit_scene(ground(60), box((-3, -3, -2), (3, -0.2, 2), inward=True), lamps=[(0, -1, 0)]))
    assert [(cube["name"], cube["position"][1] > 0) for cube in cubes] == [("room-1", False), ("outdoors", True)]


def test_rooms_far_apart_are_listed_place_by_place(reflections):
    places = [(x, 0, z) for z in (0, 8, 16) for x in (-4000, 0, 4000)]
    halls = [box((0, 0, 0), (4 + i / 2, 3, 4), inward=True).moved(place) for i, place in enumerate(places)]
    along = [round(cube["position"][0] / 4000) for cube in reflections(lit_scene(*halls))]
    assert along == [1] * 3 + [0] * 3 + [-1] * 3


def test_the_recipe_is_short_and_the_same_on_any_number_of_threads(kiln, tmp_path):
    model = town(3, 120)[0].write(tmp_path / "town.glb")
    for threads in ("1", "3"):
        kiln("init", model, "--scene", threads, env={"OMP_NUM_THREADS": threads})
    text = (tmp_path / "1/bake.toml").read_text()
    assert text == (tmp_path / "3/bake.toml").read_text()
    numbers = [
        [*cube["position"], *cube["min"], *cube["max"], cube["fade"]] for cube in tomllib.loads(text)["reflection"]
    ]
    assert (np.round(numbers, 2) == numbers).all()


def test_the_game_level_has_its_hall_its_store_and_its_closet(kiln, tmp_path, test_data):
    kiln("init", test_data / "cases/level/level.glb", "--scene", ".")
    cubes = tomllib.loads((tmp_path / "bake.toml").read_text())["reflection"]
    assert [cube["name"] for cube in cubes] == ["room-1", "room-2", "room-3", "room-4", "outdoors"]
    assert_owns(cubes, (0.05, 0, -5.95), (5.95, 3, -0.05))
    assert_owns(cubes, (10, 0, -5.95), (11.95, 3, -4), inset=0.03)


def test_sponza_has_its_court_and_four_galleries_on_each_storey(kiln, tmp_path, test_data):
    kiln("init", test_data / "data/scenes/sponza.glb", "--scene", ".")
    court, *galleries = tomllib.loads((tmp_path / "bake.toml").read_text())["reflection"]
    assert captured_in([court], (-7, 0, -1.5), (6, 4, 1)) and court["max"][1] > 10
    sides = {(y > 3, round((x + 0.5) / 9), round(z / 3.3)) for x, y, z in (cube["position"] for cube in galleries)}
    assert len(sides) == len(galleries) == 8
