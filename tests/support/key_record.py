"""Small bakes that reach most of the code that makes light, and the record of their keys and bytes.

As a program, with the command's path as its argument, it writes that record anew.
"""

import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from artifacts import snapshot
from gltf_builder import Scene, box, ground
from probe_scenes import adaptive_volume, volume, write_scene

ROOT = Path(__file__).parents[2]
RECORD = ROOT / "tests/bake/keys.json"

# Large enough for the radiance cache and for guides. Open Image Denoise is left out: its bytes follow the processor.
ROOM = """scene = "room.glb"
app = "test"
materials = "materials.toml"
keep_gltf_materials = true
anchors = [8, 15]
day = 80
samples = 16
emitter_layer = { direct = true }
emitter = [{ node = "Bulb", color = [1, 0.7, 0.3], intensity = 40, scales = [1, 0.25] }]
volumes = [{ name = "room", min = [-2.5, 0, -1], max = [1.5, 2, 1], spacing = 1 }]
reflection = [{ name = "middle", position = [0, 1.3, 0], min = [-3, 0, -2], max = [3, 3, 2], resolution = 64 }]
prop = [{ name = "plant", node = "Plant", frames_per_side = 2, atlas_size = 64 }]
texture = [{ name = "rug", node = "Rug", shader = "plastic", size = 32, png = "srgb" }]
lightmap = { size = 256, samples = 20 }
plates = { scene = "room.scene.toml", size = [64, 36], max_samples = 32 }
detail = { size = 64 }
"""
LAMPS = (
    '[sky]\nkind = "room"\n[sky.room]\nwidth = 64\n'
    "lights = [{ az = 20, el = 40, width = 20, height = 20, power = 30, color = [1, 1, 1] }]\n"
    "[lightmap]\nsize = 64\ndirect_sun = true\ndirectional = true\nocclusion = true\n"
    + volume(-1, 2.5, 0.25)
    + adaptive_volume(60_000, "tree")
)


def write_room(folder):
    folder.mkdir()
    for name in ("room.glb", "materials.toml", "room.scene.toml"):
        shutil.copy(ROOT / "examples/room" / name, folder)
    (folder / "bake.toml").write_text(ROOM)


def write_lamps(folder):
    scene = Scene()
    scene.add("Floor", ground(4, y=-0.75), scene.lambert(0.5))
    scene.add("Pane", box([-1, -0.75, 0.25], [0, 0.5, 0.375]), scene.glass([1, 0.5, 0.5], solid=True))
    scene.add("Crate", box([0.25, -0.75, -0.75], [0.75, 0.25, -0.25]), scene.lambert([0.75, 0.25, 0.125]))
    scene.light("Bulb", "point", 2, translation=[-0.5, 1.25, 1])
    scene.light("Candle", "point", 1, {"range": 1.5}, translation=[1, 0.25, 0.5])
    scene.light("Spot", "spot", 5, {"spot": {"outerConeAngle": 0.5}}, translation=[0.5, 0, 1.5])
    write_scene(folder, scene, LAMPS)


def short_hash(value):
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def measure(kiln, work):
    """{scene/artifact: its files, the hashes of its inputs with their revision, its key and its bytes}"""
    found = {}
    for name, write in {"room": write_room, "lamps": write_lamps}.items():
        write(work / name)
        for flags in ([], ["--detail"]) if name == "room" else ([],):
            command = [kiln, "bake", "--scene", name, "--out", f"tmp/{name}", "--device", "cpu", *flags]
            subprocess.run(command, cwd=work, check=True, stdout=subprocess.DEVNULL)
        for entry in json.loads((work / "tmp" / name / "source.json").read_text())["artifacts"]:
            found[f"{name}/{entry['name']}"] = {
                "files": short_hash(sorted(snapshot(work / name).items())),
                "revision": entry["inputs"].pop("revision"),
                "inputs": short_hash(entry["inputs"]),
                "key": entry["key"][:16],
                "bytes": (work / "tmp" / name / entry["folder"] / "manifest.sha256").read_text()[:16],
            }
    return found


def broken_promises(recorded, found):
    faults = []
    for name in sorted(recorded.keys() & found.keys()):
        same = {part for part in found[name] if found[name][part] == recorded[name][part]}
        if "key" in same and "bytes" not in same:
            faults.append(f"{name} changed under the same key: raise a revision in src/bake/revisions.h")
        if {"files", "revision"} <= same and "inputs" not in same:
            faults.append(f"{name} hashes the same files differently: raise INPUTS_REVISION in src/bake/revisions.h")
    return faults


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measured = measure(Path(sys.argv[1]).resolve(), Path(scratch))
    if refusals := broken_promises(json.loads(RECORD.read_text()), measured):
        sys.exit("\n".join(refusals))
    rows = (f"  {json.dumps(name)}: {json.dumps(row)}" for name, row in measured.items())
    RECORD.write_text("{\n" + ",\n".join(rows) + "\n}\n")
