"""Reads detail atlases with Pillow's BC decoder, sharing no code with Kiln's readers."""

import struct

import numpy as np
from artifacts import read_listed, read_manifest
from pillow_bc import decode_blocks

MAPS = ("base", "normal", "roughness")


def decode_level(file, level):
    vk_format, _, width, height = struct.unpack_from("<4I", file, 12)
    offset, size = struct.unpack_from("<2Q", file, 80 + 24 * level)
    return decode_blocks(vk_format, file[offset : offset + size], width >> level, height >> level)


class Atlas:
    def __init__(self, folder):
        self.folder = folder
        self.manifest = read_manifest(folder)
        self.files = {entry["path"]: read_listed(folder, entry) for entry in self.manifest["files"]}
        self.parts = {part["node"]: part for part in self.manifest["parts"]}

    def page(self, number, name, level=0):
        return decode_level(self.files[f"page-{number:03}-{name}.ktx2"], level)

    def crop(self, node, name, level=0):
        part = self.parts[node]
        x, y, width, height = (value >> level for value in part["at"] + part["crop"][2:])
        return self.page(part["page"], name, level)[y : y + height, x : x + width].astype(int)

    def at_uv(self, node, name, u, v):
        """The nearest texels, found as a renderer finds them: by the part's scale and offset."""
        part = self.parts[node]
        page = self.page(part["page"], name)
        x = (np.asarray(u) * part["scale"][0] + part["offset"][0]) * page.shape[1]
        y = (np.asarray(v) * part["scale"][1] + part["offset"][1]) * page.shape[0]
        return page[y.astype(int), x.astype(int)].astype(int)
