"""Wherever a typed name meets another file's, its Unicode form does not matter, and a near miss is an error."""

import re
import time
from unicodedata import normalize

import pytest
from artifacts import read_manifest, snapshot
from browser import contents_of
from gltf_builder import Scene, box, ground

# A name in <> is one that another file, or another table, has too.
FILES = {
    "bake.toml": """app = "test"
scene = "scene.glb"
anchors = [12]
samples = 2
materials = "materials.toml"
fallback = "<plâtre>"
shadow_only_nodes = ["<Écran>"]
shadow_only_materials = ["<caché>"]
tint = { "<chêne>" = [1, 0.5, 0.2] }
sky = { kind = "room", room = { width = 8 } }
file = [{ path = "more.glb", translation = [0, 1, 0], keep_prefix = "<fixé_>" }]
pose = [{ node = "<Boîte>", translation = [1, 0, 0], materials = { "<doré>" = "<plâtre>" } }]
emitter = [{ node = "<Néon>", color = [1, 1, 1], intensity = 1, preset = "<chêne>" }]
volumes = [{ name = "main", min = [0, 0.5, 0], max = [0.5, 1, 0.5], spacing = 0.5 }]
prop = [{ name = "crate", node = "<Boîte>", frames_per_side = 3, atlas_size = 24 }]
lightmap = { size = 32, nodes = ["<Pièce>"], exclude = ["<Néon>"] }
texture = [{ name = "floor", node = "<Carré>", shader = "matte", size = 4 }]
plates = { scene = "a.scene.toml", size = [16, 16], max_samples = 16 }
[detail]
size = 64
parts = ["<Carré>", "<Étagère>"]
dynamic_nodes = ["<Étagère>"]
sizes = { "<Carré>" = 128 }
""",
    "materials.toml": """[materials]
"<chêne>" = { base = [0.6, 0.4, 0.2], layers = [{ kind = "value", frequency = 2, amplitude = 1, seed = 1 }] }
"<doré>" = { emission = [3, 2, 0] }
"plâtre" = { base = [0.1, 0.9, 0.1] }
""",
    "a.scene.toml": """format = 1
materials = ["plate.materials.toml"]
fallback = "<plâtre>"
camera = { at = [0, 2, 3], look_at = [0, 0, 0] }
sky = { kind = "analytic" }
mesh."pièce" = { file = "scene.glb", node = "<Pièce>", nodes = { "<Écran>" = { hidden = true } } }
tiles = [{ name = "row", palette = { "é" = "a.prefab.toml" }, rows = [".<é>"] }]
[[object]]
name = "room"
mesh = "<pièce>"
materials = { "<Étagère>" = "<plâtre>" }
[[object]]
name = "placed"
prefab = "a.prefab.toml"
at = [-1, 0, 0]
set = { "<côté>.materials.<Boîte>" = "<plâtre>" }
""",
    "a.prefab.toml": """format = 1
mesh.crate = { file = "scene.glb", node = "Boîte" }
object = [{ name = "côté", mesh = "crate", materials = { "Boîte" = "chêne" } }]
""",
    "plate.materials.toml": """format = 1
[materials]
"chêne" = { base = [0.6, 0.4, 0.2] }
"<doré>" = { emission = [3, 2, 0] }
"plâtre" = { base = [0.1, 0.9, 0.1] }
""",
}
TYPED = re.compile("<(.*?)>")
PLACES = [(file, found) for file, text in FILES.items() for found in TYPED.finditer(text) if found[1] != "é"]


def write_scene(folder, files=FILES, typed="NFC", others="NFC"):
    def name(text):
        return normalize(others, text)

    scene, more = Scene(), Scene()
    oak, gold, hidden, other = (scene.lambert(name=name(text)) for text in ("chêne.001", "doré", "caché", "inconnu"))
    room = scene.add(name("Pièce"))
    scene.add(name("Carré"), ground(4), oak, parent=room)
    scene.add(name("Étagère"), ground(0.5, 0.2), oak, parent=room)
    scene.add(name("Boîte"), box((0, 0, 0), (0.3, 0.3, 0.3)), gold, parent=room)
    scene.add(name("Néon"), ground(0.3, 1.5), other, parent=room)
    scene.add(name("Écran"), ground(2, 1.2), other, parent=room)
    scene.add("Roof", ground(2, 1.8), hidden)
    more.add(name("fixé_tapis"), ground(1, 0.3), more.lambert(name="laine"))
    scene.write(folder / "scene.glb")
    more.write(folder / "more.glb")
    for file, text in files.items():
        (folder / file).write_text(TYPED.sub(lambda found: normalize(typed, found[1]), name(text)))


def bake_all(kiln, folder):
    done = kiln("bake", "--scene", ".", "--out", "tmp/out", "--device", "cpu", cwd=folder)
    kiln("bake", "--scene", ".", "--out", "tmp/out", "--detail", cwd=folder)
    return done


@pytest.mark.parametrize(("typed", "others"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_another_unicode_form_gives_the_same_bake_under_the_models_own_names(kiln, tmp_path, typed, others):
    texels = []
    for form in (others, typed):
        folder = tmp_path / form
        write_scene(folder, typed=form, others=others)
        bake_all(kiln, folder)
        texels.append({k: v for k, v in snapshot(folder / "tmp/out").items() if k.endswith((".bin", ".ktx2", ".glb"))})
        kiln("view", "tmp/out", "--to", "page.html", cwd=folder)
        assert contents_of(folder / "page.html")["props"][0]["hasMesh"]
    assert len(texels[0]) > 15 and texels[0] == texels[1]
    floor = normalize(others, "Carré")
    assert [(part["node"], part["size"]) for part in read_manifest(folder / "tmp/out/detail")["parts"]] == [
        (floor, 128)
    ]
    assert floor in [binding["name"] for binding in read_manifest(folder / "tmp/out/lightmap")["bindings"]]


@pytest.mark.parametrize(("file", "found"), PLACES, ids=[f"{file}:{found.start()}" for file, found in PLACES])
def test_a_near_miss_is_an_error_with_both_names(kiln, tmp_path, file, found):
    text, right = FILES[file], found[1]
    wrong = normalize("NFD", right.swapcase()).encode("ascii", "ignore").decode()
    write_scene(tmp_path, FILES | {file: text[: found.start()] + wrong + text[found.end() :]})
    flags = ["--detail"] if 0 < text.find("[detail]") < found.start() else []
    error = kiln("bake", "--scene", ".", "--out", "tmp/out", *flags, status=1).stderr.splitlines()[-1]
    assert f'"{wrong}"' in error and f'"{right}' in error


def notes(done):
    return [line for line in done.stderr.splitlines() if "stands in for" in line]


def test_the_materials_that_take_the_fallback_are_listed_once(kiln, tmp_path):
    write_scene(tmp_path)
    of_recipe, of_plate = sorted(notes(bake_all(kiln, tmp_path)), key=lambda note: "a.scene.toml" in note)
    assert of_recipe.endswith('bake.toml: the fallback "plâtre" stands in for "laine"')
    assert of_plate.endswith('a.scene.toml: the fallback "plâtre" stands in for "inconnu"')


def check(kiln, folder, materials, entries, keys="", status=0):
    scene = Scene()
    for name in materials:
        scene.add("Part", ground(1), scene.lambert(name=name))
    scene.write(folder / "scene.glb")
    (folder / "materials.toml").write_text("[materials]\n" + "".join(f'"{name}" = {{}}\n' for name in entries))
    recipe = 'app = "test"\nscene = "scene.glb"\nanchors = [12]\nsamples = 1\nmaterials = "materials.toml"\n'
    (folder / "bake.toml").write_text(f"{recipe}{keys}\n[lightmap]\n")
    return kiln("check", "--scene", ".", status=status)


def test_the_default_grey_is_noted_and_a_kept_material_is_not(kiln, tmp_path):
    materials, entries = ["oak", "glass", "", "glass"], ["oak", "Default"]
    (note,) = notes(check(kiln, tmp_path, materials, entries))
    assert note.endswith('the default grey stands in for "glass", unnamed materials')
    assert not notes(check(kiln, tmp_path, materials, entries, "keep_gltf_materials = true"))
    assert not notes(check(kiln, tmp_path, ["oak.001"], entries))


@pytest.mark.parametrize("keys", ["", 'fallback = "lamp"', "keep_gltf_materials = true"])
def test_nothing_stands_in_for_a_near_miss(kiln, tmp_path, keys):
    error = check(kiln, tmp_path, ["floor", "Lamp"], ["Floor", "lamp"], keys, status=1).stderr
    assert "materials.toml:2:" in error and '"Floor" nearly matches the material "floor"' in error


def test_many_names_are_matched_quickly_and_the_note_counts_the_rest(kiln, tmp_path):
    count = 20_000
    start = time.monotonic()
    done = check(kiln, tmp_path, [f"matière {i}" for i in range(count)], [f"entrée {i}" for i in range(count)])
    assert time.monotonic() - start < 60  # each name against each would take minutes
    (note,) = notes(done)
    assert note.count("matière") + int(re.search(r"and (\d+) more$", note)[1]) == count
