"""Files and names that come from another system: the cause is named."""

import json
import shutil
import unicodedata

import pytest
from long_bakes import EVERY_KIND

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4' * 64}\nsize 12345\n"
BAKE = ("bake", "--scene", "scene", "--out", "tmp/out", "--device", "cpu")
HEAD = 'scene = "scene.gltf"\napp = "test"\nanchors = [12]\nsamples = 1\n'
VOLUME = '[[volumes]]\nname = "{}"\nmin = [0, 1, 0]\nmax = [0, 1, 0]\nspacing = 1\n'
TEXTURE = '[[texture]]\nname = "{}"\nnode = "Floor"\nshader = "matte"\nsize = 4\n'
PROP = '[[prop]]\nname = "{}"\nnode = "Floor"\nframes_per_side = 2\natlas_size = 16\n'
CUBE = '[[reflection]]\nname = "{}"\nposition = [0, 1, 0]\nmin = [-1, 0, -1]\nmax = [1, 2, 1]\n'
PLATES = '[plates]\nscene = "floor.scene.toml"\nsize = [16, 16]\n'
VIEW = '[[plates.view]]\nname = "{}"\n'
PLAIN = HEAD + VOLUME.format("main")
FRAME = "Format 2 2 1 WorldBegin {} Disk 1 1 360 WorldEnd"


def model(**changes):
    return json.dumps(json.loads((EVERY_KIND / "scene.gltf").read_text()) | changes)


PAINTED = model(
    materials=[{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}, {}],
    textures=[{"source": 0}],
    images=[{"uri": "PATH"}],
)
SCENE_FILE = (EVERY_KIND / "floor.scene.toml").read_text()
TEXT = "[text.sign]\ntext = 'a'\nsize = 1\nfont = 'PATH'\n"
# For each file that is opened: its extension, and the files that lead to it.
READERS = {
    "model": (".glb", {"bake.toml": PLAIN.replace('"scene.gltf"', "'PATH'")}),
    "buffer": (".bin", {"bake.toml": PLAIN, "scene.gltf": model(buffers=[{"byteLength": 92, "uri": "PATH"}])}),
    "image": (".png", {"bake.toml": PLAIN, "scene.gltf": PAINTED}),
    "sky": (".hdr", {"bake.toml": PLAIN + "[sky]\nkind = 'hdr'\npath = 'PATH'\n"}),
    "library": (".toml", {"bake.toml": "materials = 'PATH'\n" + PLAIN}),
    "scene file": (".toml", {"bake.toml": HEAD + "[plates]\nsize = [16, 16]\nscene = 'PATH'\n"}),
    "mesh": (".glb", {"bake.toml": HEAD + PLATES, "floor.scene.toml": SCENE_FILE.replace('"scene.gltf"', "'PATH'")}),
    "font": (".ttf", {"bake.toml": HEAD + PLATES, "floor.scene.toml": SCENE_FILE + TEXT}),
    "recipe's shader": (".sl", {"bake.toml": HEAD + TEXTURE.format("t").replace('"matte"', "'PATH'")}),
    "archive": (".rib", {"a.rib": 'ReadArchive "PATH"'}),
    "shader": (".sl", {"a.rib": 'Surface "PATH"'}),
    "include": (".h", {"a.rib": 'Surface "a"', "a.sl": '#include "PATH"\nsurface a() {}'}),
    "texture": (".tif", {"a.rib": FRAME.format('Surface "paintedplastic" "texturename" "PATH"')}),
    "cloud": (".ptc", {"a.rib": FRAME.format('Surface "a"'), "a.sl": 'surface a() { texture3d("PATH", P, N); }'}),
}


@pytest.fixture
def scene(tmp_path):
    return shutil.copytree(EVERY_KIND, tmp_path / "scene")


@pytest.mark.parametrize("reader", READERS)
def test_a_pointer_a_backslash_or_a_wrong_case_is_named(kiln, scene, reader):
    extension, files = READERS[reader]
    real = f"Art/Été{extension}"
    (scene / "Art").mkdir()
    (scene / real).write_text(POINTER)

    def refusal(path):
        for name, text in files.items():
            (scene / name).write_text(
                text.replace("PATH", path if name.endswith("toml") else path.replace("\\", "\\\\"))
            )
        return kiln(*(("render", "scene/a.rib") if "a.rib" in files else BAKE), status=1).stderr

    assert f"{real}: this is a Git LFS pointer" in refusal(real)
    assert f"{real}: this is a Git LFS pointer" in refusal(unicodedata.normalize("NFD", real))
    for path in f"art/Été{extension}", f"Art/été{extension}", real.upper():
        assert f'letter case differs from that of "scene/{real}"' in refusal(path)
    assert ("LFS" if "scene.gltf" in files else "backslash") in refusal(real.replace("/", "\\"))  # glTF's are followed


def test_the_cause_is_named_for_a_command_s_own_paths(kiln, scene):
    (scene / "a.rib").touch()
    for command in (
        ("check", "--scene", "PATH"),
        ("render", "PATH/a.rib"),
        ("init", "PATH/scene.gltf"),
        ("verify", "PATH"),
    ):
        for folder, cause in ("Scene", "letter case"), (".\\scene", "backslash"):
            assert cause in kiln(*(word.replace("PATH", folder) for word in command), status=1).stderr, command


@pytest.mark.parametrize("name", ["manifest.json", "manifest.sha256", "probe-000.bin"])
def test_the_cause_is_named_for_an_artifact_s_files(kiln, scene, tmp_path, name):
    (scene / "bake.toml").write_text(PLAIN)
    kiln(*BAKE)
    sample = ("sample", "tmp/out", "--at", "0,1,0", "--normal", "0,1,0", "--hour", 12)
    file = tmp_path / "tmp/out" / name
    file.rename(file.with_name(name.upper()))
    assert f'letter case differs from that of "tmp/out/{name.upper()}"' in kiln(*sample, status=1).stderr
    file.write_text(POINTER)
    assert f"tmp/out/{name}: this is a Git LFS pointer" in kiln(*sample, status=1).stderr


def test_extensions_may_be_in_any_case(kiln, scene, tmp_path):
    (scene / "scene.gltf").rename(scene / "SCENE.GLTF")
    (scene / "S.SL").write_text("surface S() { Ci = 1; }")
    recipe = HEAD.replace("scene.gltf", "SCENE.GLTF") + TEXTURE.format("t").replace("matte", "S.SL")
    (scene / "bake.toml").write_text(recipe)
    assert "100% covered" in kiln(*BAKE).stdout
    for name in "S", "S.SL", "S.sl", "S.SDR":
        (scene / "A.RIB").write_text('Display "A.PNG" "file" "rgb" ' + FRAME.format(f'Surface "{name}"'))
        kiln("render", "scene/A.RIB")
    assert (tmp_path / "A.PNG").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("table", [VOLUME, CUBE, PROP, TEXTURE, VIEW], ids=lambda table: table.split()[0])
def test_names_that_windows_cannot_hold_are_refused(kiln, scene, table):
    def check(*names, status):
        (scene / "bake.toml").write_text(HEAD + PLATES + "".join(map(table.format, names)))
        return kiln("check", "--scene", scene, status=status).stderr

    assert '"main" and "Main" on line' in check("Main", "a", "Z", "main", status=1)
    for name in "con", "NUL", "Com1", "lpt9":
        assert f'"{name}" is a device on Windows' in check(name, status=1)
    check("console", "com10", "main", status=0)


def test_a_name_cannot_take_another_artifact_s_folder_in_any_case(kiln, scene):
    unnamed = CUBE.replace('name = "{}"\n', "")
    for tables, name in (VOLUME, "Lightmap"), (VOLUME, "PROPS"), (unnamed + CUBE, "Reflection-000"):
        (scene / "bake.toml").write_text(HEAD + tables.format(name))
        message = kiln("check", "--scene", scene, status=1).stderr
        assert f'"{name}"' in message and f'"{name.lower()}"' in message
