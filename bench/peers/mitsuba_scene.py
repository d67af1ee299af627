"""Runs beside Mitsuba: a scene of Lambert surfaces, and its light."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import mitsuba as mi
import numpy as np
from gltf_builder import Array, Geometry, merge
from lightmap_files import Glb, unit

from bench.glb import placed_primitives
from bench.peers.task import Light
from bench.session import Json

# Bounces find an even sky well, so most shadow rays go to the sun.
EVEN_SKY_WEIGHT = 0.25


def rgb(color: Any) -> Json:
    return {"type": "rgb", "value": [float(channel) for channel in color]}


def write_ply(path: Path, mesh: Geometry) -> None:
    columns = {"x y z": mesh.positions, "nx ny nz": mesh.normals, "u v": mesh.uvs}
    present = {names: values for names, values in columns.items() if values is not None}
    lines = ["ply", "format binary_little_endian 1.0", f"element vertex {len(mesh.positions)}"]
    lines += [f"property float {name}" for name in " ".join(present).split()]
    lines += [f"element face {len(mesh.triangles)}", "property list uchar uint vertex_indices", "end_header\n"]
    faces = np.empty(len(mesh.triangles), [("count", "u1"), ("corners", "<u4", 3)])
    faces["count"], faces["corners"] = 3, mesh.triangles
    vertices = np.hstack(list(present.values())).astype("<f4")
    path.write_bytes("\n".join(lines).encode() + vertices.tobytes() + faces.tobytes())


def cut_out(glb: Glb, material: Json) -> Array:
    source = glb.json["textures"][material["pbrMetallicRoughness"]["baseColorTexture"]["index"]]["source"]
    Path("mask.png").write_bytes(glb.view(glb.json["images"][source]["bufferView"]))
    return np.asarray(np.array(mi.Bitmap("mask.png"))[..., -1:] > 127, np.float32)


def surface(glb: Glb, material: Json) -> Json:
    """A shape's keys for a material of one colour."""
    color = material["pbrMetallicRoughness"]["baseColorFactor"][:3]
    bsdf: Json = {"type": "twosided", "inner": {"type": "diffuse", "reflectance": rgb(color)}}
    if material.get("alphaMode") == "MASK":
        opacity = {"type": "bitmap", "bitmap": mi.Bitmap(cut_out(glb, material)), "raw": True}
        bsdf = {"type": "mask", "inner": bsdf, "opacity": {**opacity, "filter_type": "nearest"}}
    if "emissiveFactor" not in material:
        return {"bsdf": bsdf}
    strength = material["extensions"]["KHR_materials_emissive_strength"]["emissiveStrength"]
    return {
        "bsdf": bsdf,
        "emitter": {"type": "area", "radiance": rgb(np.multiply(material["emissiveFactor"], strength))},
    }


def back_of(emitter: Geometry) -> Geometry:
    """Kiln's emitters shine both ways and Mitsuba's one, so a flat one gets a twin just behind it."""
    a, b, c = emitter.positions[emitter.triangles[0]]
    return emitter.but(
        positions=emitter.positions - 1e-3 * unit(np.cross(b - a, c - a)),
        triangles=emitter.triangles[:, ::-1],
        normals=None if emitter.normals is None else -emitter.normals,
        uvs=None,
    )


def shapes(glb: Glb) -> Json:
    """As few meshes as can be: each further one slows Mitsuba's kernels."""
    alike = defaultdict(list)
    for geometry, material in placed_primitives(glb):
        masked = glb.json["materials"][material].get("alphaMode") == "MASK"
        alike[material, geometry.normals is None].append(geometry if masked else geometry.but(uvs=None))
        if "emissiveFactor" in glb.json["materials"][material]:
            alike[material, geometry.normals is None].append(back_of(geometry))
    found = {}
    for number, ((material, flat), parts) in enumerate(alike.items()):
        write_ply(Path(f"{number}.ply"), merge(parts))
        keys = surface(glb, glb.json["materials"][material])
        found[f"mesh{number}"] = {"type": "ply", "filename": f"{number}.ply", "face_normals": flat, **keys}
    return found


def panorama(path: str) -> Json:
    """Mitsuba puts its centre at +Z, and its first and last rows on the poles. With a row for each of the file's
    borders as well as for each of its own, the sky is the same."""
    rows = np.pad(np.array(mi.Bitmap(path), np.float32)[..., :3], ((1, 1), (0, 0), (0, 0)), "edge").repeat(2, axis=0)
    bitmap = mi.Bitmap((rows[1:-2] + rows[2:-1]) / 2)
    return {"type": "envmap", "bitmap": bitmap, "to_world": mi.ScalarTransform4f().rotate([0, 1, 0], 180)}


def emitters(light: Light) -> Json:
    found: Json = {}
    if any(light.sun):
        found["sun"] = {"type": "directional", "direction": [0, -1, 0], "irradiance": rgb(light.sun)}
    if light.panorama:
        found["panorama"] = panorama(light.panorama)
    elif any(light.sky):
        found["sky"] = {"type": "constant", "radiance": rgb(light.sky), "sampling_weight": EVEN_SKY_WEIGHT}
    return found


class LitScene:
    def __init__(self, path: str, light: Light) -> None:
        meshes = shapes(Glb(Path(path).read_bytes()))
        self.scene = mi.load_dict({"type": "scene", **meshes, **emitters(light)}, optimize=False)
        self.parameters = mi.traverse(self.scene)
        self.has_cut_outs = any(mesh["bsdf"]["type"] == "mask" for mesh in meshes.values())
        self.has_small_lights = bool(light.panorama) or any("emitter" in mesh for mesh in meshes.values())

    def set_light(self, light: Light) -> None:
        """Changes values alone, so that the kernel is compiled once."""
        if "sun.to_world" in self.parameters:
            toward = mi.ScalarVector3f(light.toward)
            frame = mi.ScalarTransform4f().look_at(light.toward, [0, 0, 0], mi.ScalarVector3f(toward.y, -toward.x, 0))
            self.parameters["sun.to_world"] = mi.Transform4f(frame.matrix)
            self.parameters["sun.irradiance.value"] = mi.Color3f(*light.sun)
        if "sky.radiance.value" in self.parameters:
            self.parameters["sky.radiance.value"] = mi.Color3f(*light.sky)
        self.parameters.update()
