"""kiln init: the recipe that it writes, and what it leaves alone."""

import base64
import json
import shlex
import tomllib

import numpy as np
import pytest
from gltf_builder import Scene, box, ground, merge, png_bytes, sphere
from long_bakes import EVERY_KIND

HOUSE = box((-2, 0, -1.5), (2, 3, 1.5))


def scene_of(*shapes):
    scene = Scene()
    for number, shape in enumerate(shapes):
        scene.add(f"Shape{number}", shape, scene.lambert())
    return scene


@pytest.fixture
def init(kiln, tmp_path):
    """Runs init on a scene, checks that kiln accepts the recipe, and returns it."""

    def run(scene):
        run.done = kiln("init", scene.write(tmp_path / "model.glb"))
        kiln("check", "--scene", tmp_path)
        return tomllib.loads((tmp_path / "bake.toml").read_text())

    return run


@pytest.mark.parametrize(
    "shapes",
    [
        [HOUSE],
        [HOUSE, ground(20)],
        [HOUSE, ground(2000, cuts=100)],
        [merge([HOUSE, ground(500)])],
        [HOUSE, ground(20), sphere(900, inward=True)],
        [HOUSE, sphere(0.2, (0, 1, 0), 128), box((5000, 0, 0), (5001, 1, 1))],
    ],
    ids=["alone", "ground", "finely cut ground", "one mesh", "ground and dome", "dense ornament and stray"],
)
def test_the_volume_fits_the_detail(init, shapes):
    (volume,) = init(scene_of(*shapes))["volumes"]
    assert (np.array(volume["min"]) < (-2, 0, -1.5)).all() and (np.array(volume["max"]) > (2, 3, 1.5)).all()
    assert np.abs([volume["min"], volume["max"]]).max() < 4
    assert volume["spacing"] == 0.5


@pytest.mark.parametrize(("scale", "offset"), [(0.001, 0), (1000, 0), (1, 100_000), (1, 30_000_000)])
def test_any_size_and_place_gives_a_valid_grid_of_moderate_size(init, scale, offset):
    scene = Scene()
    scene.add("House", HOUSE, scale=[scale] * 3, translation=(offset, 0, 0))
    (volume,) = init(scene)["volumes"]
    assert volume["min"][0] < offset - 2 * scale and volume["max"][0] > offset + 2 * scale
    assert 8 <= np.prod(np.subtract(volume["max"], volume["min"]) / volume["spacing"] + 1) <= 10_000


@pytest.mark.parametrize("inward", [True, False])
def test_the_reflection_is_indoors_and_clear_of_a_pillar(init, inward):
    scene = scene_of(box((-4, 0, -4), (4, 3, 4), inward), box((-1.5, 0, -1.5), (1.5, 3, 1.5)))
    scene.light("Lamp", "point", 1, translation=(3, 2, 3))
    x, y, z = init(scene)["reflection"][0]["position"]
    assert 2 < max(abs(x), abs(z)) < 3.5 and 0.5 < y < 2.5


def test_a_sealed_model_gets_a_warning_and_a_lamp_to_switch_on(init, kiln, tmp_path):
    init(scene_of(HOUSE.flipped()))
    assert "no light seems to reach" in init.done.stderr
    head, lamp = (tmp_path / "bake.toml").read_text().split("# [[emitter]]")
    (tmp_path / "bake.toml").write_text(f"{head}[[emitter]]" + lamp.replace("\n# ", "\n", 4))
    assert json.loads(kiln("check", "--scene", ".", "--json").stdout)["triangles"] > 12


def test_photometric_lamps_are_scaled_to_daylight(init):
    scene = scene_of(HOUSE)
    scene.light("Sun", "directional", 50_000)
    assert init(scene)["light_scale"] == 1e-4


def test_the_camera_becomes_a_plate(init, tmp_path):
    scene = scene_of(HOUSE)
    scene.camera("Eye", (0, 2, 9), (0, 2, 0), 35, aspectRatio=2)
    plates = init(scene)["plates"]
    assert plates["size"] == [640, 320]
    camera = tomllib.loads((tmp_path / plates["scene"]).read_text())["camera"]
    assert camera == {"at": [0, 2, 9], "look_at": [0, 2, 8], "up": [0, 1, 0], "fov": 35}


def test_the_printed_command_bakes_a_model_with_an_awkward_name(kiln, tmp_path):
    folder = tmp_path / "Zoë's $HOME"
    done = kiln("init", scene_of(ground(0.5)).write(folder / 'a "b" #1.GLB'))
    command = shlex.split(done.stdout.splitlines()[-1].removeprefix("next: kiln"))
    assert command == ["bake", "--scene", str(folder)]
    kiln(*command, "--samples", 1, "--anchors", 12, "--out", "tmp/out")
    light = kiln("sample", "tmp/out/main", "--at", "0,0.01,0", "--normal", "0,1,0", "--hour", 12).stdout.split()
    assert np.array(light, float) == pytest.approx(np.pi * np.array([0.5, 0.7, 1]), rel=0.05)


def test_a_model_outside_the_scene_is_copied_in_with_its_files(kiln, tmp_path):
    scene = scene_of(HOUSE)
    scene.json["images"] = [{"uri": "maps/dirt%20map.png"}, {"uri": "maps/dirt map.png"}]
    model = scene.write(tmp_path / "art" / "house.gltf")
    (tmp_path / "art" / "maps").mkdir()
    (tmp_path / "art" / "maps" / "dirt map.png").write_bytes(png_bytes([[1]]))
    kiln("init", model, "--scene", "new/scene")
    assert (tmp_path / "new/scene/maps/dirt map.png").read_bytes() == png_bytes([[1]])
    kiln("check", "--scene", "new/scene")
    assert kiln("init", model, "--scene", ".").stdout.count("wrote") == 1
    assert tomllib.loads((tmp_path / "bake.toml").read_text())["scene"] == "art/house.gltf"


@pytest.mark.parametrize("name", ["bake.toml", "camera.scene.toml", "house.glb"])
def test_nothing_is_overwritten_and_nothing_is_left_behind(kiln, tmp_path, name):
    scene = scene_of(HOUSE)
    scene.camera("Eye", (0, 2, 9), (0, 2, 0))
    (tmp_path / "scene").mkdir()
    (tmp_path / "scene" / name).write_text("mine")
    done = kiln("init", scene.write(tmp_path / "house.glb"), "--scene", "scene", status=1)
    assert f"{name}: it is already there" in done.stderr
    assert [(path.name, path.read_text()) for path in (tmp_path / "scene").iterdir()] == [(name, "mine")]


def test_bad_models_are_refused(kiln, tmp_path):
    assert "gone.glb" in kiln("init", "gone.glb", status=1).stderr
    assert "expected a .gltf or .glb" in kiln("init", "house.fbx", status=1).stderr
    assert "no triangles" in kiln("init", Scene().write(tmp_path / "empty.glb"), status=1).stderr
    assert "rename it" in kiln("init", scene_of(HOUSE).write(tmp_path / "a\nb.glb"), status=1).stderr
    assert not (tmp_path / "bake.toml").exists()


def test_every_outside_model_gets_a_recipe_that_checks(kiln, test_data):
    models = [path for path in sorted((test_data / "data").rglob("*")) if path.suffix in (".glb", ".gltf")]
    assert len(models) >= 34
    for number, model in enumerate(models):
        assert "no light" not in kiln("init", model, "--scene", number).stderr, model
        kiln("check", "--scene", number)


def test_a_model_cannot_have_files_copied_into_a_dot_folder(kiln, tmp_path):
    model = json.loads((EVERY_KIND / "scene.gltf").read_text())
    (tmp_path / "from/.git").mkdir(parents=True)
    (tmp_path / "from/.git/hook").write_bytes(base64.b64decode(model["buffers"][0]["uri"].split(",")[1]))
    model["buffers"][0]["uri"] = ".git/hook"
    (tmp_path / "from/model.gltf").write_text(json.dumps(model))
    assert "dot folder .git" in kiln("init", "from/model.gltf", "--scene", "to", status=1).stderr
    assert not (tmp_path / "to").exists()
