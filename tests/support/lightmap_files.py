"""Reads a lightmap and its GLB with numpy alone, and filters it as a GPU would."""

import json
import struct
from dataclasses import dataclass

import numpy as np
from artifacts import read_listed, read_manifest
from gltf_builder import COMPONENT_TYPES, ELEMENT_TYPES

DTYPES = {code: name for name, code in COMPONENT_TYPES.items()}
WIDTHS = {name: width for width, name in ELEMENT_TYPES.items()}


def unit(vectors):
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)


def local_matrix(node):
    if "matrix" in node:
        return np.reshape(node["matrix"], (4, 4)).T
    x, y, z, w = node.get("rotation", (0, 0, 0, 1))
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) * node.get("scale", (1, 1, 1))
    matrix[:3, 3] = node.get("translation", (0, 0, 0))
    return matrix


class Glb:
    """A GLB without compression or sparse accessors."""

    def __init__(self, data):
        magic, version, size, text_size, tag = struct.unpack_from("<4s3I4s", data)
        assert (magic, version, size, tag, text_size % 4) == (b"glTF", 2, len(data), b"JSON", 0)
        self.json = json.loads(data[20 : 20 + text_size])
        self.binary = data[28 + text_size :]
        assert struct.unpack_from("<I4s", data, 20 + text_size) == (len(self.binary), b"BIN\0")
        self.parents = {child: i for i, node in enumerate(self.json["nodes"]) for child in node.get("children", [])}

    def view(self, index):
        view = self.json["bufferViews"][index]
        return self.binary[view.get("byteOffset", 0) :][: view["byteLength"]]

    def accessor(self, index):
        accessor = self.json["accessors"][index]
        dtype, width = np.dtype(DTYPES[accessor["componentType"]]), WIDTHS[accessor["type"]]
        view = self.json["bufferViews"][accessor["bufferView"]]
        offset, stride = accessor.get("byteOffset", 0), view.get("byteStride", width * dtype.itemsize)
        assert offset + (accessor["count"] - 1) * stride + width * dtype.itemsize <= view["byteLength"]
        start = view.get("byteOffset", 0) + offset
        return np.ndarray((accessor["count"], width), dtype, self.binary, start, (stride, dtype.itemsize))

    def primitives(self, node):
        return self.json["meshes"][self.json["nodes"][node]["mesh"]]["primitives"]

    def corners(self, primitive, name, target=None):
        """An attribute of a primitive or of one of its morph targets, as [triangle, corner, component]."""
        values = self.accessor((primitive["attributes"] if target is None else primitive["targets"][target])[name])
        values = values[self.accessor(primitive["indices"]).ravel()] if "indices" in primitive else values
        return values.reshape(-1, 3, values.shape[-1])

    def world(self, node):
        own = local_matrix(self.json["nodes"][node])
        return self.world(self.parents[node]) @ own if node in self.parents else own


@dataclass
class Surface:
    """One node's triangles, as [triangle, corner, component]."""

    name: str
    page: int
    points: np.ndarray
    texels: np.ndarray

    @property
    def areas(self):
        edges = self.points[:, 1:] - self.points[:, :1]
        return np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=-1) / 2

    @property
    def texel_areas(self):
        return abs(np.linalg.det(self.texels[:, 1:] - self.texels[:, :1])) / 2

    def locate(self, points):
        """The place in the page of points that lie on the surface."""
        points = np.asarray(points, float).reshape(-1, 3)
        edges = self.points[:, 1:] - self.points[:, :1]
        offsets = points[:, None] - self.points[:, 0]
        inner = np.einsum("ptx,txk->ptk", offsets, np.linalg.pinv(edges))
        weights = np.concatenate([1 - inner.sum(-1, keepdims=True), inner], axis=-1)
        nearest = np.einsum("ptk,tkx->ptx", weights.clip(0) / weights.clip(0).sum(-1, keepdims=True), self.points)
        misses = np.linalg.norm(nearest - points[:, None], axis=-1)
        triangle = misses.argmin(-1)
        assert misses.min(-1).max() < 1e-3 * np.ptp(self.points.reshape(-1, 3), axis=0).max(), "a point is off it"
        return np.einsum("pk,pkx->px", weights[np.arange(len(points)), triangle], self.texels[triangle])


def read_ktx2(data, size):
    assert data[:12] == b"\xabKTX 20\xbb\r\n\x1a\n"
    assert struct.unpack_from("<9I", data, 12) == (97, 2, size, size, 0, 0, 1, 1, 0)
    offset, length = struct.unpack_from("<2Q", data, 80)
    return np.frombuffer(data, "<f2", length // 2, offset).reshape(size, size, 4)


def bilinear(image, texels):
    """From [..., row, column, channel] to [..., point, channel]."""
    size = image.shape[-2]
    place = (np.asarray(texels) - 0.5).clip(0, size - 1)
    low = np.minimum(place.astype(int), size - 2)
    (x, y), (across, down) = low.T, (place - low).T[..., None]
    upper = image[..., y, x, :] * (1 - across) + image[..., y, x + 1, :] * across
    lower = image[..., y + 1, x, :] * (1 - across) + image[..., y + 1, x + 1, :] * across
    return upper * (1 - down) + lower * down


class Lightmap:
    def __init__(self, folder):
        self.manifest = manifest = read_manifest(folder)
        self.size, pages, anchors = manifest["size"], range(manifest["page_count"]), range(len(manifest["anchors"]))
        images = {entry["path"]: read_ktx2(read_listed(folder, entry), self.size) for entry in manifest["files"]}
        # Each layer is [page, ..., row, column, RGBA].
        self.irradiance = np.array([[images.pop(f"irradiance-{a:03}-{p:03}.ktx2") for a in anchors] for p in pages])
        self.directional = manifest["directional"] and np.array(
            [[[images.pop(f"directional-{a:03}-{p:03}-{c}.ktx2") for c in "rgb"] for a in anchors] for p in pages]
        )
        self.occlusion = manifest["occlusion_distance"] and np.array(
            [images.pop(f"occlusion-{p:03}.ktx2") for p in pages]
        )
        assert not images
        self.glb = Glb(read_listed(folder, manifest["model"]))
        self.surfaces = [self._surface(binding) for binding in manifest["bindings"]]

    def _surface(self, binding):
        primitives = [p for p in self.glb.primitives(binding["node"]) if p.get("mode", 4) == 4]
        points, uvs = (
            np.concatenate([self.glb.corners(p, name) for p in primitives]).astype(float)
            for name in ("POSITION", "TEXCOORD_1")
        )
        world = self.glb.world(binding["node"])
        texels = (uvs * binding["scale"] + binding["offset"]) * self.size
        return Surface(binding["name"], binding["page"], points @ world[:3, :3].T + world[:3, 3], texels)

    def __getitem__(self, name):
        (found,) = (surface for surface in self.surfaces if surface.name == name)
        return found

    def at(self, name, points, layer="irradiance"):
        """A layer at points of a node, as [..., point, RGBA]."""
        return bilinear(getattr(self, layer)[self[name].page], self[name].locate(points))

    def light(self, name, points):
        """The first anchor's green irradiance."""
        return self.at(name, points)[0, :, 1]

    @property
    def use(self):
        return sum(surface.texel_areas.sum() for surface in self.surfaces) / len(self.irradiance) / self.size**2

    def times_covered(self, offset=(0.2137, 0.7291)):
        """How many triangles lie over one point of each texel, as [page, row, column]."""
        counts = np.zeros((len(self.irradiance), self.size, self.size + 1), int)
        for surface in self.surfaces:
            corners = surface.texels[surface.texel_areas > 0] - offset
            winding = np.sign(np.linalg.det(corners[:, 1:] - corners[:, :1])).repeat(3)
            start, end = corners.reshape(-1, 2), np.roll(corners, -1, axis=1).reshape(-1, 2)
            downward = end[:, 1] > start[:, 1]
            top, bottom = np.where(downward[:, None], start, end), np.where(downward[:, None], end, start)
            first, last = np.ceil(top[:, 1]).astype(int), np.ceil(bottom[:, 1]).astype(int)
            edge = np.repeat(np.arange(len(top)), last - first)
            row = np.arange(len(edge)) - np.repeat(np.cumsum(last - first) - last, last - first)
            share = (row - top[edge, 1]) / (bottom - top)[edge, 1]
            column = np.ceil(top[edge, 0] + share * (bottom - top)[edge, 0]).astype(int)
            np.add.at(counts[surface.page], (row, column), (np.where(downward, -1, 1) * winding).astype(int)[edge])
        return counts.cumsum(-1)[..., :-1]
