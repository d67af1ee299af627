"""Bakes a lightmap with Cycles onto a GLB's TEXCOORD_1, for lightmaps.py.

    blender -b --factory-startup -P cycles_lightmaps.py -- job.json

For each of the job's runs it writes <name>.npy, as [anchor, row, column, RGBA] with an alpha of 0 where no triangle
covers the texel, and prints each anchor's seconds.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

sys.path.insert(0, str(Path(__file__).parent))  # Blender does not look beside the script
from cycles_scene import TO_Z_UP, add_object, load_lambert, set_sky  # noqa: E402


def join_meshes(size: int) -> Any:
    """Cycles loads the scene again for each object that it bakes, so it gets one. Returns the image that it fills."""
    meshes = [item for item in bpy.data.objects if item.type == "MESH"]
    for item in meshes:
        item.data.uv_layers[1].name = "lightmap"
    bpy.ops.object.select_all(action="DESELECT")
    for item in meshes:
        item.select_set(True)
    bpy.context.view_layer.objects.active = meshes[0]
    bpy.ops.object.join()
    image = bpy.data.images.new("lightmap", size, size, alpha=True, float_buffer=True)
    for material in bpy.data.materials:
        nodes = material.node_tree.nodes
        nodes.active = nodes.new("ShaderNodeTexImage")
        nodes.active.image = image
    return image


def main(path: Path) -> None:
    job = json.loads(path.read_text())
    size = job["resolution"]
    scene = load_lambert(job["scene"])
    sun = add_object("sun", bpy.data.lights.new("sun", "SUN"))
    sun.data.angle, sun.data.energy = 0, 1
    image = join_meshes(size)
    for run in job["runs"]:
        scene.cycles.samples, scene.cycles.seed = run["samples"], run["seed"]
        pages = []
        for anchor in job["anchors"][: run["anchors"]]:
            set_sky(scene, anchor["sky"])
            sun.data.color = anchor["sun"]
            sun.rotation_euler = (TO_Z_UP @ Vector(anchor["toward"])).to_track_quat("Z", "Y").to_euler()
            image.pixels.foreach_set(np.zeros(4 * size * size, np.float32))
            start = time.perf_counter()
            bpy.ops.object.bake(
                type="DIFFUSE", pass_filter={"DIRECT", "INDIRECT"}, margin=0, use_clear=False, uv_layer="lightmap"
            )
            print(f"seconds of {run['name']}: {time.perf_counter() - start}")
            pixels = np.array(image.pixels[:]).reshape(size, size, 4)
            pages.append(pixels[::-1] * (np.pi, np.pi, np.pi, 1))  # Blender's rows run upward, and it bakes E / pi
        np.save(path.with_name(run["name"]), np.array(pages))


if __name__ == "__main__":
    main(Path(sys.argv[-1]).resolve())
