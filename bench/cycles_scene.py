"""Runs inside Blender: what the benchmarks that render pictures with Cycles share."""

import math
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

vars(np).setdefault("bool", bool)  # Blender 3.4's glTF importer uses this name, which numpy 1.24 dropped
TO_Z_UP = Matrix.Rotation(math.pi / 2, 3, "X")


def copy_input(tree: Any, source: Any, target: Any) -> None:
    if source.is_linked:
        tree.links.new(source.links[0].from_socket, target)
    else:
        target.default_value = source.default_value


def make_lambert(tree: Any) -> None:
    """Puts a plain diffuse surface, with the same colour and cut-out, in the principled one's place."""
    principled = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    output = next(node for node in tree.nodes if node.type == "OUTPUT_MATERIAL")
    surface = tree.nodes.new("ShaderNodeBsdfDiffuse")
    copy_input(tree, principled.inputs["Base Color"], surface.inputs["Color"])
    if principled.inputs["Alpha"].is_linked:
        solid, mix = tree.nodes.new("ShaderNodeMath"), tree.nodes.new("ShaderNodeMixShader")
        solid.operation = "GREATER_THAN"
        copy_input(tree, principled.inputs["Alpha"], solid.inputs[0])
        for socket, source in zip(
            mix.inputs, (solid, tree.nodes.new("ShaderNodeBsdfTransparent"), surface), strict=True
        ):
            tree.links.new(source.outputs[0], socket)
        surface = mix
    tree.links.new(surface.outputs[0], output.inputs["Surface"])


def add_object(name: str, data: Any) -> Any:
    added = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(added)
    return added


def load_lambert(path: str) -> Any:
    """A glTF with Lambert surfaces, set for an unbiased render with a box filter."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=path)
    for material in bpy.data.materials:
        make_lambert(material.node_tree)
    scene = bpy.context.scene
    scene.world = bpy.data.worlds.new("sky")
    scene.world.use_nodes = True
    scene.render.engine = "CYCLES"
    scene.render.use_persistent_data = True  # so that Cycles, like Kiln, builds the scene once for all anchors
    scene.render.image_settings.file_format = "OPEN_EXR"
    unbiased = {"sample_clamp_indirect": 0, "light_sampling_threshold": 0, "max_bounces": 64, "diffuse_bounces": 64}
    plain = {"use_adaptive_sampling": False, "use_denoising": False, "pixel_filter_type": "BOX"}
    for name, value in {**unbiased, **plain, "transparent_max_bounces": 64}.items():
        setattr(scene.cycles, name, value)
    return scene


def set_sky(scene: Any, color: list[float]) -> None:
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (*color, 1)


def render(scene: Any, path: Path) -> tuple[Any, float]:
    start = time.perf_counter()
    bpy.ops.render.render()
    seconds = time.perf_counter() - start
    bpy.data.images["Render Result"].save_render(str(path))
    image = bpy.data.images.load(str(path))
    rows = np.array(image.pixels, np.float32).reshape(scene.render.resolution_y, -1, 4)
    bpy.data.images.remove(image)
    return rows[::-1, :, :3], seconds
