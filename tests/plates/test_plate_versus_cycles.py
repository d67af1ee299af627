"""The example room, with its textures and cut-outs, against Blender's Cycles."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from plates import EVEN_SKY_TABLE, Glb, render_with_cycles

ROOM = Path(__file__).parents[2] / "examples/room/room.glb"
SCENE = """camera = { at = [2.0, 1.4, -1.75], look_at = [-0.9, 1.05, 0.75], fov = 50 }
sun = { model = "daylight", hour = 12, day = 80 }
object = [{ name = "room", mesh = "room", two_sided = true }]
"""


@pytest.mark.skipif(not shutil.which("blender"), reason="needs blender")
def test_a_textured_room_agrees_with_cycles(studio):
    room = Glb(ROOM)
    room.make_lambert()
    room.write(studio.folder / "room.glb")
    keys = {"size": [48, 32], "min_samples": 192, "max_samples": 192}
    plate = studio.bake(SCENE + EVEN_SKY_TABLE, meshes='room.file = "room.glb"', **keys)
    ours, theirs = plate.light(), render_with_cycles(studio.folder, plate.manifest, 192, [1])[0][0, 0]
    np.testing.assert_allclose(ours.mean(axis=(0, 1)), theirs.mean(axis=(0, 1)), rtol=0.01)

    def patches(image):
        return image.reshape(4, 8, 6, 8, 3).mean(axis=(1, 3, 4))

    np.testing.assert_allclose(patches(ours), patches(theirs), rtol=0.08)  # a patch has about 2% of noise
