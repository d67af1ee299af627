"""Readers for what `kiln render` writes, independent of Kiln's own, and the comparison with Pixie's pictures."""

import struct
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]

POINT = np.dtype(
    [("p", "<f4", 3), ("n", "<f4", 3), ("axis", "<i2"), ("padding", "<i2"), ("radius", "<f4"), ("first", "<i4")]
)
# The folder of each case, and the stem of the files that it writes.
CASES = {"1_sphere": "sphere", "2_room": "room", "3_subdiv": "subdiv", "4_occlusion": "sky"}


def read_tiff(path: Path) -> Array:
    """Rows x columns x channels, of a little-endian TIFF file in Deflate strips."""
    data = path.read_bytes()
    (directory,) = struct.unpack_from("<I", data, 4)
    tags = {}
    for entry in range(struct.unpack_from("<H", data, directory)[0]):
        at = directory + 2 + 12 * entry
        tag, kind, count, offset = struct.unpack_from("<HHII", data, at)
        if kind in (3, 4):
            item = np.dtype("<u2" if kind == 3 else "<u4")
            tags[tag] = np.frombuffer(data, item, count, at + 8 if count * item.itemsize <= 4 else offset)
    sample = np.dtype(f"<{'f' if tags[339][0] == 3 else 'u'}{tags[258][0] // 8}")
    raw = b"".join(zlib.decompress(data[at : at + size]) for at, size in zip(tags[273], tags[279], strict=True))
    pixels = np.frombuffer(raw, sample).reshape(tags[257][0], tags[256][0], -1)
    return np.cumsum(pixels, axis=1, dtype=sample) if 317 in tags and tags[317][0] == 2 else pixels


@dataclass(frozen=True)
class Cloud:
    """`records` is the tree from its root, and each channel has a row for each record."""

    records: Array
    channels: dict[str, Array]

    def lookup(self, channel: str, position: Array, normal: Array) -> Array:
        """Pixie's rule, over every point."""
        offsets = self.records["p"].astype(float) - position
        distance = np.sqrt((offsets**2).sum(1) + 16 * (offsets @ normal) ** 2)
        facing = self.records["n"] @ normal if normal.any() else np.ones(len(offsets))
        reach = 2.5 * self.records["radius"]
        near = np.flatnonzero((distance < reach) & (facing > 0))
        near = near[np.argsort(distance[near])[:16]]
        weights = (1 - distance[near] / reach[near]) * facing[near]
        return np.asarray(weights @ self.channels[channel][near] / max(weights.sum(), 1e-30))


def read_cloud(path: Path) -> Cloud:
    data = path.read_bytes()
    assert data[:35] == struct.pack("<6i", 123456789, 2, 2, 6, 8, 10) + b"PointCloud\0"
    (channel_count,) = struct.unpack_from("<i", data, 99)
    listed = [struct.unpack_from("<64sii", data, 103 + 88 * i) for i in range(channel_count)]
    width, at = sum(floats for _, floats, _ in listed), 103 + 88 * channel_count
    (count,) = struct.unpack_from("<i", data, at)
    assert len(data) == 175 + 88 * channel_count + count * (36 + 4 * width)
    records = np.frombuffer(data, POINT, count, at + 8 + 36)
    values = np.frombuffer(data, "<f4", count * width, at + 8 + 36 * (count + 1) + 24).reshape(count, width)
    values = values[records["first"] // max(width, 1)]
    return Cloud(records, {name.split(b"\0")[0].decode(): values[:, at : at + size] for name, size, at in listed})


def difference_from(expected: Path, picture: Path) -> float:
    """The mean, in levels of 255, with 4 x 4 pixels averaged and without the outermost, which Pixie darkens."""
    ours = np.asarray(Image.open(picture).convert("RGB"), float).reshape(256, 4, 256, 4, 3).mean((1, 3))
    return float(np.abs(ours - np.asarray(Image.open(expected).convert("RGB"), float))[1:-1, 1:-1].mean())
