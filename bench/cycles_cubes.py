"""Renders a reflection cube's faces with Cycles, for cubes.py.

    blender -b --factory-startup -P cycles_cubes.py -- job.json

For each of the job's runs it writes <name>.npy, as [anchor, face, row, column, RGB], and prints the seconds.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

FORWARDS = [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)]
UPS = [(0, 1, 0), (0, 1, 0), (0, 0, -1), (0, 0, 1), (0, 1, 0), (0, 1, 0)]


def z_up(v: Any) -> Any:
    return Vector((v[0], -v[2], v[1]))


def add_object(data: Any) -> Any:
    added = bpy.data.objects.new(data.name, data)
    bpy.context.collection.objects.link(added)
    return added


def load_clay(path: str, albedo: float) -> None:
    vars(np).setdefault("bool", bool)  # Blender 3.4's glTF importer needs this alias, which numpy 1.24 dropped
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=path)
    for material in bpy.data.materials:
        tree = material.node_tree
        diffuse = tree.nodes.new("ShaderNodeBsdfDiffuse")
        diffuse.inputs["Color"].default_value = (albedo, albedo, albedo, 1)
        tree.links.new(diffuse.outputs[0], tree.nodes["Material Output"].inputs["Surface"])


def configure(scene: Any, job: dict[str, Any]) -> None:
    """An unbiased render with a box filter, which keeps its scene between faces."""
    render, cycles = scene.render, scene.cycles
    render.engine, render.use_persistent_data = "CYCLES", True
    render.resolution_x = render.resolution_y = job["resolution"]
    render.image_settings.file_format, render.image_settings.exr_codec = "OPEN_EXR", "NONE"
    cycles.use_adaptive_sampling = cycles.use_denoising = False
    cycles.max_bounces = cycles.diffuse_bounces = 64
    cycles.sample_clamp_indirect = 0
    cycles.pixel_filter_type = "BOX"
    scene.world = bpy.data.worlds.new("sky")
    scene.world.use_nodes = True
    scene.camera = add_object(bpy.data.cameras.new("camera"))
    scene.camera.data.angle, scene.camera.data.clip_start = np.pi / 2, 1e-4


def render_face(scene: Any, position: Any, face: int) -> tuple[Any, float]:
    back, up = -z_up(FORWARDS[face]), z_up(UPS[face])
    scene.camera.matrix_world = Matrix.Translation(position) @ Matrix((up.cross(back), up, back)).transposed().to_4x4()
    start = time.perf_counter()
    bpy.ops.render.render(write_still=True)
    seconds = time.perf_counter() - start
    image = bpy.data.images.load(scene.render.filepath)
    pixels = np.array(image.pixels[:], np.float32).reshape(*image.size, 4)
    bpy.data.images.remove(image)
    return pixels[::-1, ::-1, :3], seconds  # Blender's rows run upward, and a cube's faces are mirrored


def main(path: Path) -> None:
    job = json.loads(path.read_text())
    load_clay(job["scene"], job["albedo"])
    scene = bpy.context.scene
    configure(scene, job)
    scene.render.filepath = str(path.with_name("face.exr"))
    sun = add_object(bpy.data.lights.new("sun", "SUN"))
    sun.data.angle, sun.data.energy, sun.rotation_mode = 0, 1, "QUATERNION"
    for run in job["runs"]:
        scene.cycles.samples, scene.cycles.seed = run["samples"], run["seed"]
        faces = []
        for anchor in job["anchors"]:
            scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (*anchor["sky"], 1)
            sun.data.color, sun.rotation_quaternion = anchor["sun"], z_up(anchor["toward"]).to_track_quat("Z", "Y")
            faces += [render_face(scene, z_up(job["position"]), face) for face in range(6)]
        pixels = np.array([face[0] for face in faces])
        np.save(path.with_name(run["name"]), pixels.reshape(-1, 6, *pixels.shape[1:]))
        print(f"seconds of {run['name']}: {sum(face[1] for face in faces)}")


if __name__ == "__main__":
    main(Path(sys.argv[-1]).resolve())
