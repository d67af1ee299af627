"""The example room, with its textures and cut-outs, against Blender's Cycles."""

import shutil
import time
from pathlib import Path

import numpy as np
import pytest

from bench import peers
from bench.bakers.views import EVEN_SKY_KEYS, plate_lights, plate_view
from bench.glb import EditedGlb
from bench.session import Bench, Options, toml_value

ROOM = Path(__file__).parents[2] / "examples/room/room.glb"
SCENE = """camera = { at = [2.0, 1.4, -1.75], look_at = [-0.9, 1.05, 0.75], fov = 50 }
sun = { model = "daylight", hour = 12, day = 80 }
object = [{ name = "room", mesh = "room", two_sided = true }]
"""


@pytest.mark.skipif(not shutil.which("blender"), reason="needs blender: run scripts/packages cycles")
def test_a_textured_room_agrees_with_cycles(studio, kiln_path):
    room = EditedGlb(ROOM)
    room.make_lambert()
    room.write(studio.folder / "scene.glb")
    keys = {"size": [48, 32], "min_samples": 192, "max_samples": 192}
    plate = studio.bake(f"{SCENE}sky = {toml_value(EVEN_SKY_KEYS)}", meshes='room.file = "scene.glb"', **keys)
    bench = Bench(Options(kiln_path.parent), "cpu", studio.folder, studio.folder, time.monotonic() + 600)
    traced, _ = peers.trace(bench, "blender", plate_view(bench, plate.manifest), plate_lights(plate.manifest), 96)
    ours, theirs = plate.light(), traced.light.mean(0).reshape(32, 48, 3)  # of two seeds
    np.testing.assert_allclose(ours.mean(axis=(0, 1)), theirs.mean(axis=(0, 1)), rtol=0.01)

    def patches(image):
        return image.reshape(4, 8, 6, 8, 3).mean(axis=(1, 3, 4))

    np.testing.assert_allclose(patches(ours), patches(theirs), rtol=0.08)  # a patch has about 2% of noise
