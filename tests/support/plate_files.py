"""Reads a plate's folder with numpy alone."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gltf_builder import Array, Json


def unpack_rgb9e5(words: Array) -> Array:
    mantissas = np.stack([words >> shift & 511 for shift in (0, 9, 18)], axis=-1)
    return np.asarray(np.ldexp(mantissas.astype(np.float32), (words >> 27).astype(np.int32)[..., None] - 24))


@dataclass
class Plate:
    folder: Path

    @property
    def manifest(self) -> Json:
        document: Json = json.loads((self.folder / "manifest.json").read_text())
        return document

    def texels(self, name: str, dtype: str) -> Array:
        return np.fromfile(self.folder / name, dtype).reshape(self.manifest["height"], self.manifest["width"])

    def light(self, layer: str = "color", anchor: int = 0) -> Array:
        return unpack_rgb9e5(self.texels(f"{layer}-{anchor:03}.bin", "<u4"))

    def colors(self) -> Array:
        return np.array([self.light("color", anchor) for anchor in range(len(self.manifest["anchors"]))])
