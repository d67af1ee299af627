#!/usr/bin/env python3
"""Times a six-part detail bake, then Kiln's BC encoders against the ISPC texture compressor, one thread each.

The images are detail pages and, with KILN_TEST_DATA, the textures of its scenes. Pillow decodes both sides' blocks.
"""

import argparse
import io
import json
import os
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import ispc_texcomp
import numpy as np
from numpy.typing import NDArray
from PIL import Image

ROOT = Path(__file__).parents[1]
BUILD = Path(os.environ.get("KILN_BUILD", ROOT / "build")).resolve()
sys.path.insert(0, str(ROOT / "tests" / "support"))

from gltf_builder import Scene, box, ground, quad, sphere  # noqa: E402
from pillow_bc import decode_blocks  # noqa: E402

Texels = NDArray[np.uint8]  # rows x columns x channels
BC4, BC5, BC7 = 139, 141, 146
CHANNELS = {BC4: 1, BC5: 2, BC7: 4}
LAYERS: dict[str, list[float]] = {
    "plank_wood": [0.15, 60, 0.03, 80, 600, 0.3, 0.4, 0.4, 0.45, 2.5],
    "wall_mottle": [2.5, 7, 400, 1400, 250, 36, 0.12, 0.05, 0.016, 0.006],
    "fibre": [2400, 800, 6000, 120, 4800, 80, 0.06, 0.04, 0.07, 0.01],
    "grime": [160, 800, 0.9, 0.84, 0.76, 1.03, 1.02, 1, 1.2, 0.65],
    "scratch": [800, 20, 55, 2400],
    "crinkle": [300, 650, 0.15, 0.06],
    "bark": [],
}


def write_six_parts(folder: Path) -> None:
    """Parts that fill nine tenths of two 2048 x 2048 pages, small enough that their finest layers are not faded."""
    desk = ground(1.2)
    parts = [
        ("desk", desk.but(uvs=np.asarray(desk.uvs) * (1, 0.72)), 2048, (0.45, 0.27, 0.13), ["plank_wood", "scratch"]),
        ("wall", quad((0, 0.3, -0.6), (0.6, 0, 0), (0, 0.6, 0)), 1024, (0.8, 0.76, 0.68), ["wall_mottle"]),
        ("paper", ground(0.2, 0.01), 1024, (0.85, 0.83, 0.76), ["fibre", "crinkle"]),
        ("knob", sphere(0.05, (0.2, 0.05, 0), 64), 1024, (0.7, 0.5, 0.2), ["grime", "scratch"]),
        ("branch", box((-0.3, 0, 0), (-0.2, 0.1, 0.1)), 1024, (0.2, 0.12, 0.07), ["bark"]),
        ("cloth", desk.but(uvs=np.asarray(desk.uvs) * (1, 0.25)), 2048, (0.2, 0.3, 0.55), ["fibre", "grime"]),
    ]
    scene, library, sizes = Scene(), "", ""
    for name, geometry, size, base, kinds in parts:
        scene.add(name, geometry, scene.material(name=name))
        sizes += f"{name} = {size}\n"
        library += f"[materials.{name}]\nbase = {list(base)}\n"
        for kind in kinds:
            params = (LAYERS[kind] + [0] * 12)[:12]
            library += f'[[materials.{name}.layers]]\nkind = "{kind}"\nfrequency = 1\namplitude = 1\nseed = 1\n'
            library += f"params = {params}\n"
    scene.write(folder / "scene.glb")
    (folder / "materials.toml").write_text(library)
    head = 'scene = "scene.glb"\napp = "bench"\nanchors = [12]\nsamples = 1\nmaterials = "materials.toml"\n'
    (folder / "bake.toml").write_text(f"{head}[detail]\n[detail.sizes]\n{sizes}")


def run(program: str, *words: object, cwd: Path | None = None) -> str:
    command = [str(BUILD / program), *map(str, words)]
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def time_bake(folder: Path) -> None:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        lines = run("kiln", "bake", "--scene", folder, "--detail", "--force", "--out", "tmp/out", cwd=folder)
        times.append(time.perf_counter() - start)
    print(lines.splitlines()[-1])
    print(f"whole bake, {os.cpu_count()} threads: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")
    decoding = float(run("bench/bench_detail", "decode", folder / "tmp/out/detail", folder / "decoded"))
    print(f"decoding all of its maps and levels, one thread: {decoding:.2f} s")


def detail_pages(scene: Path, prefix: Path) -> Iterator[tuple[str, Texels]]:
    for line in run("bench/bench_detail", "pages", scene, prefix).splitlines():
        path, width, height = line.rsplit(maxsplit=2)
        yield Path(path).name, np.fromfile(path, np.uint8).reshape(int(height), int(width), -1)


def photographs(data: Path) -> Iterator[tuple[str, Texels]]:
    for path in sorted((data / "data" / "scenes").glob("*.glb")):
        file = path.read_bytes()
        (length,) = struct.unpack_from("<I", file, 12)
        document = json.loads(file[20 : 20 + length])
        for i, image in enumerate(document.get("images", [])):
            view = document["bufferViews"][image["bufferView"]]
            start = 28 + length + view.get("byteOffset", 0)
            picture = Image.open(io.BytesIO(file[start : start + view["byteLength"]]))
            yield f"{path.stem}-{i}", np.asarray(picture.convert("RGBA"))


@dataclass
class Outcome:
    seconds: float
    psnr: float


def outcome(vk_format: int, texels: Texels, blocks: bytes, seconds: float) -> Outcome:
    height, width, channels = texels.shape
    kept = min(channels, 3)
    decoded = decode_blocks(vk_format, blocks, width, height)[..., :kept]
    mean_square = float(np.mean(np.square(decoded.astype(np.int32) - texels[..., :kept])))
    return Outcome(seconds, 10 * float(np.log10(255**2 / max(mean_square, 1e-5))))


def with_ispc(vk_format: int, texels: Texels) -> Outcome:
    """Its BC4 and BC5 take one and two bytes a texel, as ours do."""
    height, width, channels = texels.shape
    surface = ispc_texcomp.RGBASurface(texels.tobytes(), width, height, width * channels)
    best = float("inf")
    for _ in range(1 if vk_format == BC7 else 9):
        start = time.thread_time()
        if vk_format == BC7:
            blocks = ispc_texcomp.compress_blocks_bc7(surface, ispc_texcomp.BC7EncSettings.from_profile("slow"))
        else:
            blocks = (ispc_texcomp.compress_blocks_bc4 if vk_format == BC4 else ispc_texcomp.compress_blocks_bc5)(
                surface
            )
        best = min(best, time.thread_time() - start)
    return outcome(vk_format, texels, blocks, best)


def with_kiln(vk_format: int, texels: Texels, lanes: int, folder: Path) -> Outcome:
    source, blocks = folder / "texels", folder / "blocks"
    texels.tofile(source)
    seconds = run("bench/bench_detail", "encode", vk_format, texels.shape[1], texels.shape[0], lanes, source, blocks)
    return outcome(vk_format, texels, blocks.read_bytes(), float(seconds))


def compare(title: str, vk_format: int, images: dict[str, Texels], widths: list[int], every: int, folder: Path) -> None:
    theirs, count = [], 0
    ours: dict[int, list[Outcome]] = {lanes: [] for lanes in widths}
    for whole in images.values():
        rows, columns, channels = whole.shape[0] // 4, whole.shape[1] // 4 * 4, CHANNELS[vk_format]
        block_rows = whole[: 4 * rows, :columns, :channels].reshape(rows, 4, columns, channels)
        texels = block_rows[::every].reshape(-1, columns, channels).copy()
        texels[..., 3:] = 255
        count += texels.shape[0] * columns
        theirs.append(with_ispc(vk_format, texels))
        for lanes in widths:
            ours[lanes].append(with_kiln(vk_format, texels, lanes, folder))
    their_speed = count / 1e6 / sum(each.seconds for each in theirs)
    print(f"{title}: {len(images)} images, {count / 1e6:.1f} Mpix")
    print(f"  ISPC           {their_speed:8.2f} Mpix/s  {statistics.mean(each.psnr for each in theirs):.2f} dB")
    for lanes, outcomes in ours.items():
        speed = count / 1e6 / sum(each.seconds for each in outcomes)
        gain, name = min((a.psnr - b.psnr, name) for a, b, name in zip(outcomes, theirs, images, strict=True))
        print(
            f"  Kiln, {f'{lanes} lanes' if lanes else 'widest':8} {speed:8.2f} Mpix/s  "
            f"{statistics.mean(each.psnr for each in outcomes):.2f} dB  {speed / their_speed:.1f}x, "
            f"least gain {gain:+.2f} dB ({name})",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="give BC7 only every Nth row of blocks; ISPC is slow")
    parser.add_argument("--lanes", type=int, nargs="+", default=[0], choices=[0, 4, 8, 16], help="0 is the widest")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_six_parts(folder)
        time_bake(folder)
        pages = dict(detail_pages(folder, folder / "six-")) | dict(
            detail_pages(ROOT / "examples/room", folder / "room-")
        )
        data = os.environ.get("KILN_TEST_DATA")
        photos = dict(photographs(Path(data))) if data else {}
        for title, vk_format in (("BC7", BC7), ("BC5", BC5), ("BC4", BC4)):
            own = {name: page for name, page in pages.items() if page.shape[2] == CHANNELS[vk_format]}
            every = options.every if vk_format == BC7 else 1
            compare(f"{title}, detail pages", vk_format, own, options.lanes, every, folder)
            if photos:
                compare(f"{title}, photographs", vk_format, photos, options.lanes, every, folder)


if __name__ == "__main__":
    main()
