"""Recipes as people save them, and the folders that they may read, through the command."""

import json

import pytest
from artifacts import snapshot
from gltf_builder import Scene, ground

CLEAN = """scene = "room.glb"
app = "test"
anchors = [8.0, 12.5]
samples = 4
materials = "library.toml"
sky.shade."12.5" = [1.0, 0.5, 0.5]

[[emitter]]
node = "Lamp"
color = [1.0, 1.0, 1.0]
intensity = 2.0

[[volumes]]
name = "room"
min = [0.0, 0.5, 0.0]
max = [1.0, 0.5, 0.0]
spacing = 0.5
"""


def write_scene(folder, recipe=CLEAN, model="room.glb", lamp="Lamp", **keys):
    scene = Scene()
    scene.add("Floor", ground(4), scene.material(0.8, "oak.001"), **keys)
    scene.add(lamp, ground(1, 2))
    scene.write(folder / model)
    (folder / "library.toml").write_text("[materials.oak]\nbase = [0.5, 0.25, 0.125]\n")
    (folder / "bake.toml").write_bytes(recipe.encode())
    return folder


def test_every_way_of_saving_gives_the_same_bytes(kiln, tmp_path):
    accented = CLEAN.replace("room.glb", "Salle à manger.GLB").replace("Lamp", "Lampe d'été")
    folders = [
        write_scene(tmp_path / "clean"),
        write_scene(tmp_path / "windows", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        write_scene(tmp_path / "integers", CLEAN.replace(".0", "").rstrip()),
        write_scene(tmp_path / "commented", CLEAN.replace("\n", "  # a note\n\n\t").replace('"', "'")),
        write_scene(tmp_path / "renamed", CLEAN.replace('app = "test"', 'product = "other"'), extras={"note": 1}),
        write_scene(tmp_path / "Ma scène", accented, "Salle à manger.GLB", "Lampe d'été"),
    ]
    for index, folder in enumerate(folders):
        kiln("bake", "--scene", folder, "--out", f"tmp/{index}", "--device", "cpu")
    results = [snapshot(tmp_path / f"tmp/{index}") for index in range(len(folders))]
    for result in results:
        result.pop("source.json", None)
    assert "probe-001.bin" in results[0]
    assert all(result == results[0] for result in results)


def test_assets_come_from_another_folder(kiln, tmp_path):
    recipe = write_scene(tmp_path / "recipe", 'assets_env = "ROOM_ASSETS"\n' + CLEAN)
    assets = tmp_path / "assets"
    assets.mkdir()
    (recipe / "room.glb").rename(assets / "room.glb")
    assert "ROOM_ASSETS is not set" in kiln("check", "--scene", recipe, status=1).stderr
    kiln("check", "--scene", recipe, env={"ROOM_ASSETS": str(assets)})
    kiln("check", "--scene", recipe, "--assets", assets, env={"ROOM_ASSETS": str(recipe)})
    assert "there is no file" in kiln("check", "--scene", recipe, "--assets", recipe, status=1).stderr


@pytest.mark.parametrize("uri", ["../outside.bin", "%2E%2E/outside.bin", "link.bin"])
def test_a_buffer_cannot_leave_the_folder(kiln, tmp_path, uri):
    folder = write_scene(tmp_path / "scene", CLEAN.replace("room.glb", "room.gltf"), "room.gltf")
    document = json.loads((folder / "room.gltf").read_text())
    (tmp_path / "outside.bin").write_bytes(bytes(document["buffers"][0]["byteLength"]))
    (folder / "link.bin").symlink_to(tmp_path / "outside.bin")
    document["buffers"][0]["uri"] = uri
    (folder / "room.gltf").write_text(json.dumps(document))
    assert "leads outside" in kiln("check", "--scene", folder, status=1).stderr


def test_check_refuses_a_reference_hour_at_night(kiln, tmp_path):
    folder = write_scene(tmp_path, "reference_hour = 2\n" + CLEAN)
    assert "bake.toml:1:1: reference_hour" in kiln("check", "--scene", folder, status=1).stderr
