"""Builds small glTF scenes and Radiance skies.

    scene = Scene()
    scene.add("Ground", ground(100), scene.lambert(0.5))
    lamp = scene.add("Lamp", sphere(0.1), scene.emissive((4, 3, 2)), translation=(0, 2, 0))
    scene.add("Shade", box((-1, 0, -1), (1, 1, 1), inward=True), parent=lamp, rotation=turn((0, 1, 0), 45))
    scene.write(folder / "scene.glb")

Methods return glTF indices, and `scene.json` is the document, open to any change before it is written.
"""

import base64
import json
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Json = dict[str, Any]

REPEAT, CLAMP, MIRROR = 10497, 33071, 33648
COMPONENT_TYPES = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
ELEMENT_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
ATTRIBUTES = {
    "positions": "POSITION",
    "normals": "NORMAL",
    "uvs": "TEXCOORD_0",
    "uvs1": "TEXCOORD_1",
    "colors": "COLOR_0",
}


@dataclass(frozen=True)
class Geometry:
    """Rows of vertices, and rows of three indices, counter-clockwise from the front."""

    positions: Array
    triangles: Array
    normals: Array | None = None
    uvs: Array | None = None
    uvs1: Array | None = None
    colors: Array | None = None

    def but(self, **changes: Any) -> "Geometry":
        return replace(self, **changes)

    def moved(self, offset: ArrayLike) -> "Geometry":
        return self.but(positions=self.positions + np.asarray(offset))

    def only(self, chosen: Array) -> "Geometry":
        """The triangles that a mask picks, and just their vertices."""
        kept, triangles = np.unique(self.triangles[chosen].ravel(), return_inverse=True)
        arrays = {name: getattr(self, name)[kept] for name in ATTRIBUTES if getattr(self, name) is not None}
        return Geometry(triangles=triangles.reshape(-1, 3), **arrays)

    def flipped(self) -> "Geometry":
        return self.but(triangles=self.triangles[:, ::-1], normals=None if self.normals is None else -self.normals)


def merge(parts: Sequence[Geometry]) -> Geometry:
    """Keeps the attributes that every part has."""
    starts = np.cumsum([0] + [len(part.positions) for part in parts[:-1]])
    shared = [name for name in ATTRIBUTES if all(getattr(part, name) is not None for part in parts)]
    return Geometry(
        triangles=np.concatenate([part.triangles + start for part, start in zip(parts, starts, strict=True)]),
        **{name: np.concatenate([getattr(part, name) for part in parts]) for name in shared},
    )


def sheet(points: Array, normals: Array) -> Geometry:
    """From rows x columns x 3 arrays, seen from the front with row 0 on top. UVs span 0..1."""
    rows, columns = points.shape[:2]
    at = np.arange(rows * columns).reshape(rows, columns)
    corners = [at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, :-1], at[1:, 1:], at[:-1, 1:]]
    uvs = np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)), axis=-1)
    triangles = np.stack(corners, axis=-1).reshape(-1, 3)
    return Geometry(points.reshape(-1, 3), triangles, normals.reshape(-1, 3), uvs.reshape(-1, 2))


def quad(center: ArrayLike, right: ArrayLike, up: ArrayLike, cuts: int = 1) -> Geometry:
    """`right` and `up` are whole edges, and it faces right x up. It has 2 * cuts^2 triangles."""
    center, right, up = (np.asarray(vector, float) for vector in (center, right, up))
    steps = np.linspace(-0.5, 0.5, cuts + 1)
    points = center + steps[None, :, None] * right - steps[:, None, None] * up
    normal = np.cross(right, up)
    return sheet(points, np.broadcast_to(normal / np.linalg.norm(normal), points.shape))


def ground(size: float, y: float = 0, cuts: int = 1) -> Geometry:
    """A square that faces up, with u along +X and v along +Z."""
    return quad((0, y, 0), (size, 0, 0), (0, 0, -size), cuts)


def box_faces(low: ArrayLike, high: ArrayLike, inward: bool = False) -> list[Geometry]:
    """The walls at +X, -X, +Y, -Y, +Z and -Z."""
    low, high = np.asarray(low, float), np.asarray(high, float)
    x, y, z = np.diag(high - low)
    frames = [(x, -z, y), (-x, z, y), (y, x, -z), (-y, x, z), (z, x, y), (-z, -x, y)]
    faces = [quad((low + high + out) / 2, right, up) for out, right, up in frames]
    return [face.flipped() for face in faces] if inward else faces


def side_by_side(parts: Sequence[Geometry], columns: int) -> Geometry:
    """Merges parts whose UVs span 0..1, giving each its own cell of the unit square."""
    cells = np.array([columns, -(-len(parts) // columns)])
    places = [np.array([i % columns, i // columns]) for i in range(len(parts))]
    return merge(
        [part.but(uvs=(at + 0.05 + 0.9 * np.asarray(part.uvs)) / cells) for part, at in zip(parts, places, strict=True)]
    )


def box(low: ArrayLike, high: ArrayLike, inward: bool = False) -> Geometry:
    """Closed, with UVs that do not overlap."""
    return side_by_side(box_faces(low, high, inward), 3)


def lathe(profile: ArrayLike, segments: int) -> Geometry:
    """Turns (radius, y) points about +Y, smoothly. It faces out where the profile runs downward."""
    radius, y = np.asarray(profile, float).T
    angle = 2 * np.pi * (np.arange(segments + 1) % segments) / segments
    outward = np.stack([np.sin(angle), np.zeros_like(angle), np.cos(angle)], axis=-1)

    def around(across: Array, height: Array) -> Array:
        return np.asarray(across[:, None, None] * outward + height[:, None, None] * np.array([0, 1, 0]))

    normals = around(np.where(radius > 0, -np.gradient(y), 0), np.gradient(radius))
    whole = sheet(around(radius, y), normals / np.linalg.norm(normals, axis=-1, keepdims=True))
    corners_on_axis = np.repeat(radius == 0, segments + 1)[whole.triangles].sum(axis=1)
    return whole.but(triangles=whole.triangles[corners_on_axis < 2])


def sphere(radius: float = 1, center: ArrayLike = (0, 0, 0), segments: int = 32, inward: bool = False) -> Geometry:
    polar = np.linspace(0, np.pi, segments // 2 + 1)
    ball = lathe(radius * np.stack([np.sin(polar).round(12), np.cos(polar)], axis=-1), segments).moved(center)
    return ball.flipped() if inward else ball


def turn(axis: ArrayLike, degrees: float) -> Array:
    """A node's rotation."""
    axis, half = np.asarray(axis, float), np.radians(degrees) / 2
    return np.append(axis / np.linalg.norm(axis) * np.sin(half), np.cos(half))


def rgb(color: ArrayLike) -> Array:
    return np.broadcast_to(np.asarray(color, float), 3)


def png_bytes(pixels: ArrayLike) -> bytes:
    """From rows x columns (x 1 to 4 channels) of bytes."""
    image = np.atleast_3d(np.asarray(pixels, np.uint8))
    rows, columns, channels = image.shape
    chunks = [
        b"IHDR" + struct.pack(">IIBB3x", columns, rows, 8, [0, 4, 2, 6][channels - 1]),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in image)),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def write_hdr(path: Path, radiance: ArrayLike) -> Array:
    """Writes rows x columns x 3 values as a Radiance file, and returns them as the file rounds them."""
    values = np.asarray(radiance, float)
    exponent = np.frexp(values.max(axis=-1, keepdims=True))[1]
    step = np.ldexp(1.0, exponent - 8)
    mantissas = np.minimum(np.round(values / step), 255)
    rgbe = np.concatenate([mantissas, np.where(mantissas.any(axis=-1, keepdims=True), exponent + 128, 0)], axis=-1)
    header = f"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {values.shape[0]} +X {values.shape[1]}\n"
    path.write_bytes(header.encode() + rgbe.astype(np.uint8).tobytes())
    return np.asarray(mantissas * step)


class Scene:
    def __init__(self) -> None:
        self.json: Json = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}]}
        self.binary = bytearray()

    def append(self, array: str, element: Json) -> int:
        self.json.setdefault(array, []).append(element)
        return len(self.json[array]) - 1

    def extend(self, owner: Json, extension: str, content: Json) -> None:
        owner.setdefault("extensions", {})[extension] = content
        self.json["extensionsUsed"] = sorted({*self.json.get("extensionsUsed", []), extension})

    def view(self, data: bytes, **keys: Any) -> int:
        start = len(self.binary)
        self.binary += data + bytes(-len(data) % 4)
        return self.append("bufferViews", {"buffer": 0, "byteOffset": start, "byteLength": len(data), **keys})

    def accessor(self, rows: ArrayLike, dtype: str = "float32", **keys: Any) -> int:
        values = np.asarray(rows).astype(dtype)
        element = {"componentType": COMPONENT_TYPES[dtype], "type": ELEMENT_TYPES[values[0].size], "count": len(values)}
        return self.append("accessors", {"bufferView": self.view(values.tobytes()), **element, **keys})

    def texture(self, image: ArrayLike | bytes, wrap: int = REPEAT, nearest: bool = False) -> int:
        """From pixels as for png_bytes, or a PNG file's bytes."""
        data = image if isinstance(image, bytes) else png_bytes(image)
        source = self.append("images", {"bufferView": self.view(data), "mimeType": "image/png"})
        sampler = self.append("samplers", {"wrapS": wrap, "wrapT": wrap, "magFilter": 9728 if nearest else 9729})
        return self.append("textures", {"source": source, "sampler": sampler})

    def material(
        self,
        color: ArrayLike = 0.8,
        name: str = "",
        *,
        roughness: float = 1,
        metallic: float = 0,
        alpha: float = 1,
        texture: int | None = None,
        emission: ArrayLike = 0,
        extensions: dict[str, Json] | None = None,
        **keys: Any,
    ) -> int:
        """Other keys, such as alphaMode, doubleSided or extras, go into the material as they are."""
        pbr: Json = {"baseColorFactor": [*rgb(color), alpha], "roughnessFactor": roughness, "metallicFactor": metallic}
        if texture is not None:
            pbr["baseColorTexture"] = {"index": texture}
        material: Json = {"pbrMetallicRoughness": pbr, **({"name": name} if name else {}), **keys}
        if strength := float(rgb(emission).max()):
            material["emissiveFactor"] = rgb(emission) / strength
            self.extend(material, "KHR_materials_emissive_strength", {"emissiveStrength": strength})
        for extension, content in (extensions or {}).items():
            self.extend(material, extension, content)
        return self.append("materials", material)

    def lambert(self, albedo: ArrayLike = 0.5, name: str = "", **keys: Any) -> int:
        return self.material(albedo, name, extensions={"KHR_materials_specular": {"specularFactor": 0}}, **keys)

    def emissive(self, radiance: ArrayLike = 1, name: str = "", albedo: ArrayLike = 0, **keys: Any) -> int:
        return self.lambert(albedo, name, emission=radiance, **keys)

    def glass(self, color: ArrayLike = 1, name: str = "", ior: float = 1.5, solid: bool = False, **keys: Any) -> int:
        extensions: dict[str, Json] = {
            "KHR_materials_transmission": {"transmissionFactor": 1},
            "KHR_materials_ior": {"ior": ior},
            **({"KHR_materials_volume": {"thicknessFactor": 1}} if solid else {}),
        }
        return self.material(color, name, **{"roughness": 0, "extensions": extensions, **keys})

    def masked(self, solid: ArrayLike, albedo: ArrayLike = 0, name: str = "") -> int:
        """A Lambert cut-out: `solid` is rows x columns of booleans over the UV square."""
        alpha = np.asarray(solid, bool) * 255
        texture = self.texture(np.stack([np.full_like(alpha, 255), alpha], axis=-1), nearest=True)
        return self.lambert(albedo, name, texture=texture, alphaMode="MASK", doubleSided=True)

    def primitive(self, geometry: Geometry, material: int | None = None) -> Json:
        arrays = {key: getattr(geometry, name) for name, key in ATTRIBUTES.items()}
        attributes = {key: self.accessor(rows) for key, rows in arrays.items() if rows is not None}
        positions = geometry.positions.astype(np.float32)
        self.json["accessors"][attributes["POSITION"]].update(min=positions.min(axis=0), max=positions.max(axis=0))
        indices = self.accessor(geometry.triangles.ravel(), "uint16" if len(positions) < 65535 else "uint32")
        return {"attributes": attributes, "indices": indices, **({} if material is None else {"material": material})}

    def mesh(self, *parts: tuple[Geometry, int | None], **keys: Any) -> int:
        """From (geometry, material) pairs. Several nodes may draw it, through `mesh=`."""
        return self.append("meshes", {"primitives": [self.primitive(*part) for part in parts], **keys})

    def add(
        self,
        name: str,
        geometry: Geometry | None = None,
        material: int | None = None,
        *,
        parent: int | None = None,
        **keys: Any,
    ) -> int:
        """A node. Other keys, such as translation, rotation, scale, mesh or extras, go into it as they are."""
        if geometry is not None:
            keys["mesh"] = self.mesh((geometry, material), name=name)
        index = self.append("nodes", {"name": name, **keys})
        siblings = self.json["scenes"][0]["nodes"] if parent is None else self.node(parent).setdefault("children", [])
        siblings.append(index)
        return index

    def node(self, index: int) -> Json:
        node: Json = self.json["nodes"][index]
        return node

    def instance(self, node: int, **parts: ArrayLike) -> None:
        """Draws the node's mesh once for each row of translation=, rotation= and scale=."""
        attributes = {key.upper(): self.accessor(rows) for key, rows in parts.items()}
        self.extend(self.node(node), "EXT_mesh_gpu_instancing", {"attributes": attributes})

    def light(self, name: str, kind: str, intensity: float, light: Json | None = None, **node: Any) -> int:
        """A node with a point, spot or directional light along its -Z. `light` adds color, range or spot."""
        lights = self.json.get("extensions", {}).get("KHR_lights_punctual", {}).get("lights", [])
        lights.append(
            {"type": kind, "intensity": intensity, **({"spot": {}} if kind == "spot" else {}), **(light or {})}
        )
        self.extend(self.json, "KHR_lights_punctual", {"lights": lights})
        index = self.add(name, **node)
        self.extend(self.node(index), "KHR_lights_punctual", {"light": len(lights) - 1})
        return index

    def camera(self, name: str, at: ArrayLike, look_at: ArrayLike, fov_degrees: float = 50, **lens: Any) -> int:
        back = np.asarray(at, float) - np.asarray(look_at, float)
        right = np.cross((0, 1, 0), back)
        matrix = np.eye(4)
        matrix[:3, :3] = [axis / np.linalg.norm(axis) for axis in (right, np.cross(back, right), back)]
        matrix[3, :3] = at
        perspective = {"yfov": np.radians(fov_degrees), "znear": 0.05, **lens}
        camera = self.append("cameras", {"type": "perspective", "perspective": perspective})
        return self.add(name, camera=camera, matrix=matrix.ravel())

    def animate(self, node: int) -> None:
        times, places = self.accessor([0, 1], min=[0], max=[1]), self.accessor([(0, 0, 0), (0, 1, 0)])
        channel = {"sampler": 0, "target": {"node": node, "path": "translation"}}
        self.append("animations", {"channels": [channel], "samplers": [{"input": times, "output": places}]})

    def write(self, path: Path) -> Path:
        """A GLB, or for a name that ends in .gltf, JSON with the buffer as a data URI."""
        as_text = path.suffix.lower() == ".gltf"
        buffer: Json = {"byteLength": len(self.binary)}
        if as_text:
            buffer["uri"] = "data:application/octet-stream;base64," + base64.b64encode(self.binary).decode()
        document = {**({"buffers": [buffer]} if self.binary else {}), **self.json}
        text = json.dumps(document, separators=(",", ":"), default=lambda array: array.tolist()).encode()
        text += b" " * (-len(text) % 4)
        chunks = [struct.pack("<I4s", len(text), b"JSON") + text]
        if self.binary:
            chunks.append(struct.pack("<I4s", len(self.binary), b"BIN") + self.binary)
        header = struct.pack("<4sII", b"glTF", 2, 12 + sum(map(len, chunks)))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if as_text else b"".join([header, *chunks]))
        return path
