#!/usr/bin/env python3
"""Times plates of a furnished room, and compares them with Cycles.

    bench/plates.py cycles build/kiln      speed at equal error, and bias; needs blender
    bench/plates.py 4k build/kiln          a 4224 x 2376 plate at two anchors; needs only numpy

The room is data/scenes/grey_white_room.glb in the folder that --data or KILN_TEST_DATA names.
"""

import argparse
import json
import os
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Json = dict[str, Any]

SCENE = """format = 1
mesh.room.file = "room.glb"
object = [{ name = "room", mesh = "room", two_sided = true }]
camera = { at = [4.9, 1.2, -2.3], look_at = [0.5, 1.1, -1.2], fov = 55 }
sun = { model = "daylight", hour = 12, day = 80 }
"""
EVEN_SKY = [0.25, 0.35, 0.5]
EVEN_SKY_TABLE = (
    f'sky = {{ kind = "room", room = {{ floor = {EVEN_SKY}, wall = {EVEN_SKY}, ceiling = {EVEN_SKY} }} }}\n'
)
HOURS = (10.0, 12.0, 14.0, 16.0)


def unpack_rgb9e5(words: Array) -> Array:
    mantissas = np.stack([words >> shift & 511 for shift in (0, 9, 18)], axis=-1)
    return np.asarray(np.ldexp(mantissas.astype(np.float32), (words >> 27).astype(np.int32)[..., None] - 24))


@dataclass
class Plate:
    """A plate's folder, read without any of Kiln's code."""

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


class Glb:
    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        (length,) = struct.unpack_from("<I", data, 12)
        self.json: Json = json.loads(data[20 : 20 + length])
        self.binary = bytearray(data[28 + length :])

    def rows(self, index: int) -> Array:
        accessor = self.json["accessors"][index]
        view = self.json["bufferViews"][accessor["bufferView"]]
        dtype = np.dtype({5123: "<u2", 5125: "<u4", 5126: "<f4"}[accessor["componentType"]])
        shape = (accessor["count"], {"SCALAR": 1, "VEC2": 2, "VEC3": 3}[accessor["type"]])
        strides = (view.get("byteStride", shape[1] * dtype.itemsize), dtype.itemsize)
        start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        return np.ndarray(shape, dtype, self.binary, start, strides).copy()

    def add_rows(self, rows: Array) -> int:
        data = rows.astype("<f4").tobytes()
        self.json["bufferViews"].append({"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)})
        self.binary += data
        accessor = {"componentType": 5126, "count": len(rows), "type": f"VEC{rows.shape[1]}"}
        limits = {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        self.json["accessors"].append({"bufferView": len(self.json["bufferViews"]) - 1, **accessor, **limits})
        return len(self.json["accessors"]) - 1

    def spell_out_flat_normals(self) -> None:
        """A scene file smooths a primitive that has no normals, where glTF means it to be flat."""
        for primitive in (p for mesh in self.json["meshes"] for p in mesh["primitives"]):
            if "NORMAL" in primitive["attributes"]:
                continue
            corners = self.rows(primitive.pop("indices")).ravel()
            rows = {name: self.rows(index)[corners] for name, index in primitive["attributes"].items()}
            a, b, c = rows["POSITION"].astype(float).reshape(-1, 3, 3).transpose(1, 0, 2)
            normals = np.cross(b - a, c - a) + (0, 1e-30, 0)
            rows["NORMAL"] = np.repeat(normals / np.linalg.norm(normals, axis=1, keepdims=True), 3, axis=0)
            primitive["attributes"] = {name: self.add_rows(values) for name, values in rows.items()}

    def make_lambert(self) -> None:
        """Keeps colours, textures and cut-outs: the one surface model that two renderers share exactly."""
        self.json["extensionsUsed"] = ["KHR_materials_specular"]
        for material in self.json["materials"]:
            material["extensions"] = {"KHR_materials_specular": {"specularFactor": 0}}
            material.setdefault("pbrMetallicRoughness", {})["metallicFactor"] = 0
            material.pop("emissiveFactor", None)

    def write(self, path: Path) -> None:
        self.json["buffers"][0]["byteLength"] = len(self.binary)
        text = json.dumps(self.json).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.binary), b"BIN")
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks) + len(self.binary)) + chunks + self.binary)


def stage_room(data: Path, folder: Path, lambert: bool) -> None:
    room = Glb(data / "data/scenes/grey_white_room.glb")
    room.spell_out_flat_normals()
    if lambert:
        room.make_lambert()
    room.write(folder / "room.glb")
    (folder / "room.scene.toml").write_text(SCENE + (EVEN_SKY_TABLE if lambert else 'sky.kind = "analytic"\n'))


def bake(kiln: Path, folder: Path, hours: Sequence[float], keys: Json, flags: Sequence[str]) -> tuple[Plate, float]:
    """Returns the plate, and the seconds that the whole process took."""
    table = "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
    head = f'app = "bench"\nanchors = {list(hours)}\nsamples = 16\n'
    (folder / "bake.toml").write_text(f'{head}[plates]\nscene = "room.scene.toml"\n{table}')
    command = [str(kiln.resolve()), "bake", "--scene", ".", "--out", "tmp/out", "--force", *flags]
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return Plate(folder / "tmp/out/plates/main"), time.perf_counter() - start


def render_with_cycles(folder: Path, manifest: Json, samples: int, seeds: Sequence[int]) -> tuple[Array, Array]:
    """Renders a plate's view. Returns radiance as [seed, anchor, row, column, rgb], and seconds as [seed, anchor]."""
    job = {"scene": str(folder / "room.glb"), "plate": manifest, "sky": EVEN_SKY, "samples": samples, "seeds": seeds}
    (folder / "cycles.json").write_text(json.dumps(job))
    script = Path(__file__).with_name("plates_cycles.py")
    command = ["blender", "-b", "--factory-startup", "--python-exit-code", "1", "-P", str(script), "--", str(folder)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout[-2000:] + done.stderr)
    with np.load(folder / "cycles.npz") as saved:
        return saved["radiance"], saved["seconds"]


def blurred(images: Array, radius: int) -> Array:
    for axis in (-1, -2):
        images = np.mean([np.roll(images, shift, axis) for shift in range(-radius, radius + 1)], axis=0)
    return images


def errors(ours: Array, theirs: Array) -> tuple[float, float]:
    """Each renderer's mean squared relative error, from two seeds of each as [seed, anchor, row, column, rgb].

    Half the squared difference of two seeds is a renderer's variance. Cycles is taken to be right on average, so
    the product of two independent differences from it is Kiln's squared bias, and counts against Kiln.
    """
    ours, theirs = ours.sum(axis=-1, dtype=float), theirs.sum(axis=-1, dtype=float)
    level = blurred(ours.mean(axis=0) + theirs.mean(axis=0), 3) / 2
    level += 0.05 * np.median(level, axis=(1, 2), keepdims=True)
    (a, b), (c, d) = ours / level, theirs / level
    squared_bias = np.mean((a - c) * (b - d) + (a - d) * (b - c)) / 2
    return float(np.mean((a - b) ** 2) / 2 + max(squared_bias, 0)), float(np.mean((c - d) ** 2) / 2)


def versus_cycles(options: argparse.Namespace, folder: Path, flags: Sequence[str]) -> None:
    stage_room(options.data, folder, lambert=True)
    samples, seeds = options.samples or 64, [1, 2]
    keys = {"size": options.size or [256, 144], "overscan": 0, "min_samples": samples, "max_samples": samples}
    runs = {}
    for hours in (HOURS[:1], HOURS):
        colors, times = [], []
        for seed in seeds:
            plate, seconds = bake(options.kiln, folder, hours, {**keys, "seed": seed}, ["--device", "cpu", *flags])
            colors.append(plate.colors())
            times.append(seconds)
        runs[len(hours)] = np.array(colors), float(np.mean(times))
    radiance, cycles_times = render_with_cycles(folder, plate.manifest, samples, seeds)
    for count, (ours, seconds) in runs.items():
        theirs, cycles_seconds = radiance[:, :count], float(cycles_times[:, :count].sum(axis=1).mean())
        squared_error, cycles_squared_error = errors(ours, theirs)
        figures = {
            "anchors": count,
            "seconds": seconds,
            "error": squared_error**0.5,
            "cycles_seconds": cycles_seconds,
            "cycles_error": cycles_squared_error**0.5,
            "bias": float(ours.sum(dtype=float) / theirs.sum(dtype=float) - 1),
            "speedup": cycles_seconds * cycles_squared_error / (seconds * squared_error),
        }
        print(json.dumps({key: round(value, 4) for key, value in figures.items()}))


def write_preview(plate: Plate, path: Path) -> None:
    """The first anchor, as a PPM about 1,000 pixels wide."""
    step = max(plate.manifest["width"] // 1000, 1)
    light = plate.light()[::step, ::step]
    light = light * 0.25 / np.median(light)
    pixels = (255 * (light / (1 + light)) ** (1 / 2.2)).astype(np.uint8)
    path.write_bytes(b"P6 %d %d 255\n" % pixels.shape[1::-1] + pixels.tobytes())


def large_plate(options: argparse.Namespace, folder: Path, flags: Sequence[str]) -> None:
    stage_room(options.data, folder, lambert=False)
    keys = {"size": options.size or [3840, 2160], "max_samples": options.samples or 256, "denoise": options.denoise}
    for run in ("first", "again"):  # the first may have to compile the kernel
        plate, seconds = bake(options.kiln, folder, HOURS[1::2], keys, flags)
        width, height, mean = (*plate.light().shape[1::-1], plate.manifest["samples"][0]["color"]["mean"])
        figures = {"run": run, "texels": [width, height], "mean_samples": mean, "seconds": round(seconds, 2)}
        print(json.dumps({**figures, "million_paths_per_second": round(width * height * mean / seconds / 1e6, 1)}))
    if options.preview:
        write_preview(plate, options.preview)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mode", choices=["cycles", "4k"])
    parser.add_argument("kiln", type=Path)
    parser.add_argument("--data", type=Path, default=os.environ.get("KILN_TEST_DATA"))
    parser.add_argument("--size", type=int, nargs=2, metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--samples", type=int)
    parser.add_argument("--denoise", action="store_true", help="for 4k")
    parser.add_argument("--preview", type=Path, help="for 4k: a PPM file to write")
    options, flags = parser.parse_known_args()  # the rest, such as --device gpu, goes to kiln
    if not options.data:
        parser.error("give --data or set KILN_TEST_DATA")
    with tempfile.TemporaryDirectory() as folder:
        (versus_cycles if options.mode == "cycles" else large_plate)(options, Path(folder), flags)


if __name__ == "__main__":
    main()
