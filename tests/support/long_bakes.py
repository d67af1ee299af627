"""Recipes of several work units each, and bakes that a test can stop part way."""

import re
import signal
import subprocess
import time
from pathlib import Path

from gltf_builder import Scene, box, ground
from probe_scenes import even_sky, volume, write_scene

BAKE = ("bake", "--scene", "scene", "--out", "tmp/out", "--device", "cpu")
PROBES = even_sky(1) + volume([-8, 2, -8], [7.5, 7.5, 7.5], 0.5)  # five units at four samples
EVERY_KIND = Path(__file__).parent / "every_kind"
FINISHED_UNITS = ".kiln-work/*/*.unit"
SCENE_FILE = """format = 1
[camera]
at = [0, 1, 6]
look_at = [0, 0, 0]
[mesh.yard]
file = "scene.glb"
[[object]]
name = "yard"
mesh = "yard"
"""


def write_yard(folder, tables, samples=4):
    scene = Scene()
    scene.add("Floor", ground(2), scene.lambert(0.5))
    scene.add("Crate", box([-0.2, 0, -0.2], [0.2, 0.4, 0.2]), scene.lambert([0.8, 0.3, 0.1]))
    write_scene(folder / "scene", scene, tables, samples)
    (folder / "scene/yard.scene.toml").write_text(SCENE_FILE)
    return folder / "scene"


def is_sanitized(kiln):
    return re.search(rb"__[at]san_init", kiln.path.read_bytes()) is not None


def unit_counts(messages):
    """{task: (all, computed, reused)} from what a bake printed."""
    lines = re.findall(r"^(.*): of (\d+) units, (\d+) were computed and (\d+) reused$", messages, re.MULTILINE)
    return {task: tuple(map(int, counts)) for task, *counts in lines}


def wait_until(condition, seconds=120, pause=0.002):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(pause)
    return found


def start(kiln, folder, *arguments, stdout=subprocess.PIPE):
    """A bake in the background that hears Ctrl-C, even where the tests' own shell ignores it."""
    command = ["env", "--default-signal=INT", kiln.path, *map(str, arguments)]
    return subprocess.Popen(command, cwd=folder, stdout=stdout, stderr=subprocess.PIPE, text=True)


def make_long(bake):
    """Only a bake that has lasted two seconds keeps its units; this ages one without using the processor."""
    bake.send_signal(signal.SIGSTOP)
    time.sleep(2.1)
    bake.send_signal(signal.SIGCONT)
