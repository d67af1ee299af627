"""Renders a reflection cube's faces with Cycles, for cubes.py.

    blender -b --factory-startup -P cycles_cubes.py -- job.json

For each of the job's runs it writes <name>.npy, as [anchor, face, row, column, RGB], and prints the seconds.
"""

import json
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

sys.path.insert(0, str(Path(__file__).parent))  # Blender does not look beside the script
from cycles_scene import TO_Z_UP, add_object, load_lambert, render, set_sky  # noqa: E402

FORWARDS = [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)]
UPS = [(0, 1, 0), (0, 1, 0), (0, 0, -1), (0, 0, 1), (0, 1, 0), (0, 1, 0)]


def render_face(scene: Any, position: list[float], face: int, path: Path) -> tuple[Any, float]:
    back, up = -Vector(FORWARDS[face]), Vector(UPS[face])
    axes = Matrix((up.cross(back), up, back)).transposed()
    scene.camera.matrix_world = TO_Z_UP.to_4x4() @ Matrix.LocRotScale(position, axes, None)
    pixels, seconds = render(scene, path)
    return pixels[:, ::-1], seconds  # a cube's faces are mirrored


def main(path: Path) -> None:
    job = json.loads(path.read_text())
    scene = load_lambert(job["scene"])
    scene.render.resolution_x = scene.render.resolution_y = job["resolution"]
    scene.camera = add_object("camera", bpy.data.cameras.new("camera"))
    scene.camera.data.angle, scene.camera.data.clip_start = np.pi / 2, 1e-4
    sun = add_object("sun", bpy.data.lights.new("sun", "SUN"))
    sun.data.angle, sun.data.energy = 0, 1
    for run in job["runs"]:
        scene.cycles.samples, scene.cycles.seed = run["samples"], run["seed"]
        faces = []
        for anchor in job["anchors"]:
            set_sky(scene, anchor["sky"])
            sun.data.color = anchor["sun"]
            sun.rotation_euler = (TO_Z_UP @ Vector(anchor["toward"])).to_track_quat("Z", "Y").to_euler()
            faces += [render_face(scene, job["position"], face, path.with_name("face.exr")) for face in range(6)]
        pixels = np.array([face[0] for face in faces])
        np.save(path.with_name(run["name"]), pixels.reshape(-1, 6, *pixels.shape[1:]))
        print(f"seconds of {run['name']}: {sum(face[1] for face in faces)}")


if __name__ == "__main__":
    main(Path(sys.argv[-1]).resolve())
