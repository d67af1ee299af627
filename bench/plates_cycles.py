"""Runs inside Blender, for plates.py: renders <folder>/cycles.json into <folder>/cycles.npz."""

import json
import math
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

sys.path.insert(0, str(Path(__file__).parent))  # Blender does not look beside the script
from cycles_scene import TO_Z_UP, add_object, load_lambert, render, set_sky  # noqa: E402


def aim_camera(scene: Any, plate: dict[str, Any]) -> None:
    view = plate["camera"]
    axes = [Vector(view["right"]).normalized(), Vector(view["up"]).normalized(), -Vector(view["forward"])]
    scene.camera = add_object("camera", bpy.data.cameras.new("camera"))
    scene.camera.matrix_world = TO_Z_UP.to_4x4() @ Matrix.LocRotScale(view["origin"], Matrix(axes).transposed(), None)
    scene.camera.data.sensor_fit, scene.camera.data.clip_start = "VERTICAL", 1e-3
    scene.camera.data.angle_y = 2 * math.atan(Vector(view["up"]).length)
    scene.render.resolution_x, scene.render.resolution_y = plate["width"], plate["height"]


def main(folder: Path) -> None:
    job = json.loads((folder / "cycles.json").read_text())
    scene = load_lambert(job["scene"])
    scene.cycles.samples = job["samples"]
    aim_camera(scene, job["plate"])
    set_sky(scene, job["sky"])
    lamp = add_object("sun", bpy.data.lights.new("sun", "SUN"))
    lamp.data.angle = 0
    results = []
    for scene.cycles.seed in job["seeds"]:
        for sun in job["plate"]["suns"]:
            lamp.data.color, lamp.data.energy = sun["color"], sun["intensity"]
            lamp.rotation_euler = (TO_Z_UP @ Vector(sun["direction"])).to_track_quat("Z", "Y").to_euler()
            results.append(render(scene, folder / "cycles.exr"))
    radiance, seconds = (np.array(column) for column in zip(*results, strict=True))
    seeds = len(job["seeds"])
    np.savez(
        folder / "cycles.npz",
        radiance=radiance.reshape(seeds, -1, *radiance.shape[1:]),
        seconds=seconds.reshape(seeds, -1),
    )


if __name__ == "__main__":
    main(Path(sys.argv[-1]))
