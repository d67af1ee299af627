"""Runs inside Blender: a scene of Lambert surfaces, and its light."""

import math
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from bench.peers.task import Light

vars(np).setdefault("bool", bool)  # Blender 3.4's glTF importer uses this name, which numpy 1.24 dropped
TO_Z_UP = Matrix.Rotation(math.pi / 2, 3, "X")
VERSION = ".".join(map(str, bpy.app.version))


def copy_input(tree: Any, source: Any, target: Any) -> None:
    if source.is_linked:
        tree.links.new(source.links[0].from_socket, target)
    else:
        target.default_value = source.default_value


def mixed(tree: Any, factor: Any, at_zero: Any, at_one: Any) -> Any:
    mix = tree.nodes.new("ShaderNodeMixShader")
    for socket, source in zip(mix.inputs, (factor, at_zero.outputs[0], at_one.outputs[0]), strict=True):
        tree.links.new(source, socket)
    return mix


def make_lambert(tree: Any) -> None:
    """Puts a plain diffuse surface, with the same colour, cut-out and emission, in the principled one's place."""
    inputs = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED").inputs
    output = next(node for node in tree.nodes if node.type == "OUTPUT_MATERIAL")
    surface = tree.nodes.new("ShaderNodeBsdfDiffuse")
    copy_input(tree, inputs["Base Color"], surface.inputs["Color"])
    glow, strength = inputs["Emission Color" if bpy.app.version >= (4,) else "Emission"], inputs["Emission Strength"]
    if strength.default_value * max(glow.default_value[:3]) > 0:  # clay's emitters are black
        surface = tree.nodes.new("ShaderNodeEmission")
        copy_input(tree, glow, surface.inputs["Color"])
        copy_input(tree, strength, surface.inputs["Strength"])
    if inputs["Alpha"].is_linked:
        solid = tree.nodes.new("ShaderNodeMath")
        solid.operation = "GREATER_THAN"
        copy_input(tree, inputs["Alpha"], solid.inputs[0])
        surface = mixed(tree, solid.outputs[0], tree.nodes.new("ShaderNodeBsdfTransparent"), surface)
    tree.links.new(surface.outputs[0], output.inputs["Surface"])


def add_object(name: str, data: Any) -> Any:
    added = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(added)
    return added


def add_sky(scene: Any, panorama: str) -> None:
    scene.world = bpy.data.worlds.new("sky")
    scene.world.use_nodes = True
    if not panorama:
        scene.world.cycles.sampling_method = "NONE"  # bounces find an even sky best, and leave shadow rays to the sun
        return
    tree = scene.world.node_tree
    place, turn, image = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("TexCoord", "Mapping", "TexEnvironment"))
    turn.inputs["Rotation"].default_value = (0, 0, -math.pi / 2)  # Blender puts a panorama's centre at +X
    image.image = bpy.data.images.load(panorama)
    tree.links.new(place.outputs["Generated"], turn.inputs["Vector"])
    tree.links.new(turn.outputs[0], image.inputs["Vector"])
    tree.links.new(image.outputs[0], tree.nodes["Background"].inputs["Color"])


def load_lambert(path: str, panorama: str) -> Any:
    """A glTF with Lambert surfaces, set for an unbiased render with a box filter."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=path)
    for material in bpy.data.materials:
        make_lambert(material.node_tree)
    scene = bpy.context.scene
    add_sky(scene, panorama)
    add_object("sun", bpy.data.lights.new("sun", "SUN")).data.angle = 0
    scene.render.engine = "CYCLES"
    scene.render.use_persistent_data = True  # so that Cycles, like Kiln, builds the scene once for all anchors
    scene.render.image_settings.file_format = "OPEN_EXR"
    unbiased = {"sample_clamp_indirect": 0, "light_sampling_threshold": 0, "max_bounces": 64, "diffuse_bounces": 64}
    plain = {"use_adaptive_sampling": False, "use_denoising": False, "pixel_filter_type": "BOX"}
    for name, value in {**unbiased, **plain, "transparent_max_bounces": 64}.items():
        setattr(scene.cycles, name, value)
    return scene


def set_light(scene: Any, light: Light) -> None:
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (*light.sky, 1)
    sun = bpy.data.objects["sun"]
    sun.data.color, sun.data.energy, sun.hide_render = light.sun, 1, not any(light.sun)
    sun.rotation_euler = (TO_Z_UP @ Vector(light.toward)).to_track_quat("Z", "Y").to_euler()
