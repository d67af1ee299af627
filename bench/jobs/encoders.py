"""Kiln's BC encoders beside the ISPC texture compressor, on one thread each. Pillow decodes both sides' blocks."""

import io
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module, metadata
from pathlib import Path
from statistics import mean

import numpy as np
from lightmap_files import Glb
from numpy.typing import NDArray
from PIL import Image
from pillow_bc import decode_blocks

from bench import ROOT, models
from bench.session import Bench, Failed, Job
from bench.table import Peer, Row

Texels = NDArray[np.uint8]  # rows x columns x channels
BC4, BC5, BC7 = 139, 141, 146
CHANNELS = {BC4: 1, BC5: 2, BC7: 4}
NARROWER_LANES = {8: "AVX2", 4: "SSE2"}
BC7_ROW_STEP = 16  # ISPC is slow, so BC7 gets only one row of blocks in so many


def detail_pages(bench: Bench, channels: int) -> Iterator[Texels]:
    bench.write_recipe(**models.write_six_parts(bench.folder, bench.side(2048)))
    for scene in (bench.folder, ROOT / "examples/room"):
        for line in bench.program("detail", "pages", scene, bench.folder / "page").printed.splitlines():
            path, width, height = line.rsplit(maxsplit=2)
            page = np.fromfile(Path(path), np.uint8).reshape(int(height), int(width), -1)
            if page.shape[2] == channels:
                yield page


def photographs(bench: Bench, channels: int) -> Iterator[Texels]:
    for path in sorted(bench.data("data/scenes").glob("*.glb")):
        glb = Glb(path.read_bytes())
        for image in glb.json.get("images", []):
            yield np.asarray(Image.open(io.BytesIO(glb.view(image["bufferView"]))).convert("RGBA"))[..., :channels]


def opaque_block_rows(whole: Texels, step: int) -> Texels:
    rows, columns, channels = whole.shape[0] // 4, whole.shape[1] // 4 * 4, whole.shape[2]
    texels = (
        whole[: 4 * rows, :columns].reshape(rows, 4, columns, channels)[::step].reshape(-1, columns, channels).copy()
    )
    texels[..., 3:] = 255
    return texels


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
    ispc_texcomp = import_module("ispc_texcomp")  # here, so that other jobs run without it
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


def with_kiln(bench: Bench, vk_format: int, texels: Texels, lanes: int) -> Outcome:
    source, blocks = bench.folder / "texels", bench.folder / "blocks"
    texels.tofile(source)
    cost = bench.program("detail", "encode", vk_format, texels.shape[1], texels.shape[0], lanes, source, blocks)
    return outcome(vk_format, texels, blocks.read_bytes(), float(cost.printed))


def seconds_of(outcomes: list[Outcome]) -> float:
    return sum(each.seconds for each in outcomes)


def narrower_speeds(bench: Bench, vk_format: int, images: list[Texels], theirs: float) -> Iterator[str]:
    for lanes, name in NARROWER_LANES.items():
        try:
            yield f"{name} {theirs / seconds_of([with_kiln(bench, vk_format, each, lanes) for each in images]):.1f}×"
        except Failed as reason:
            yield f"{name} not run: {reason}"


def encode(vk_format: int, bench: Bench) -> Iterator[Row]:
    step = (BC7_ROW_STEP if vk_format == BC7 else 1) * (4 if bench.options.quick else 1)
    for title, source in (("detail pages", detail_pages), ("photographs", photographs)):
        images = [opaque_block_rows(whole, step) for whole in source(bench, CHANNELS[vk_format])]
        ours = [with_kiln(bench, vk_format, texels, 0) for texels in images]
        theirs = [with_ispc(vk_format, texels) for texels in images]
        our_quality, their_quality = (f"{mean(each.psnr for each in side):.2f} dB" for side in (ours, theirs))
        worst = f"worst image {min(a.psnr - b.psnr for a, b in zip(ours, theirs, strict=True)):+.2f} dB"
        name, seconds = f"ispc-texcomp {metadata.version('ispc-texcomp')}", seconds_of(theirs)
        yield Row(
            f"{len(images)} {title}, {sum(texels[..., 0].size for texels in images) / 1e6:.1f} Mpix, one thread",
            call_seconds=seconds_of(ours),
            note=", ".join([our_quality, worst, *narrower_speeds(bench, vk_format, images, seconds)]),
            peers=[Peer(name, seconds, ratio=seconds / seconds_of(ours), note=their_quality)],
        )


JOBS = [Job(name, partial(encode, vk_format)) for name, vk_format in (("bc7", BC7), ("bc5", BC5), ("bc4", BC4))]
