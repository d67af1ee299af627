"""Times lightmaps. Needs numpy, and cubes.py beside it; `cycles` needs blender too.

    lightmaps.py cycles    a clay scene at one anchor and at four, beside Cycles' bake of the same UVs at equal error
    lightmaps.py job       2048 x 2048, four anchors and 256 samples, denoised: the command's whole time

Flags after `--` go to `kiln bake`.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from cubes import ANCHORS, Array, bake, make_clay

HOURS = [12, 8, 16, 19]  # a single anchor is the first


def read_pages(folder: Path, layer: str, size: int) -> Array:
    """R + G + B, as [anchor, row, column]. A KTX2 file of one level ends with its texels."""
    files = sorted(folder.glob(f"tmp/out/lightmap/{layer}-*.ktx2"))
    texels = np.array([np.fromfile(file, "<f2")[-4 * size * size :] for file in files], float)
    return np.asarray(texels.reshape(-1, size, size, 4)[..., :3].sum(-1))


def bake_lightmap(command: list[str], folder: Path, hours: list[int], samples: int, seed: int, keys: str) -> float:
    tables = f"seed = {seed}\n[lightmap]\ndirect_sun = true\ndenoise = false\n{keys}"
    return bake(command, folder, sorted(hours), samples, tables)[0]


def bake_with_cycles(folder: Path, size: int, samples: int, anchors: int) -> tuple[Array, Array]:
    """Two bakes, and each anchor's seconds on its samples: what a bake of 1 shows to be fixed is left out."""
    runs = [("warm", 1, 0, 1), ("fixed", 1, 0, 1), ("first", samples, 1, anchors), ("second", samples, 2, anchors)]
    job = {
        "scene": str(folder / "tmp/out/lightmap/scene.glb"),
        "resolution": size,
        "anchors": [ANCHORS[hour] for hour in HOURS],
        "runs": [dict(zip(("name", "samples", "seed", "anchors"), run, strict=True)) for run in runs],
    }
    (folder / "job.json").write_text(json.dumps(job))
    script = Path(__file__).with_name("cycles_lightmaps.py")
    blender = ["blender", "-b", "--factory-startup", "--python-exit-code", "1", "-P", str(script)]
    printed = subprocess.run([*blender, "--", str(folder / "job.json")], check=True, stdout=subprocess.PIPE, text=True)
    first, second, fixed = (
        np.array(re.findall(rf"^seconds of {name}: (.+)$", printed.stdout, re.MULTILINE), float)
        for name in ("first", "second", "fixed")
    )
    seconds = (np.minimum(first, second) - fixed) * samples / (samples - 1)
    return np.array([np.load(folder / f"{name}.npy") for name in ("first", "second")]), seconds


def around(image: Array, reach: int) -> Array:
    """Each texel's neighbourhood, along a new first axis."""
    steps = range(-reach, reach + 1)
    return np.array([np.roll(image, (down, across), axis=(-2, -1)) for down in steps for across in steps])


def compare(ours: Array, theirs: Array, used: Array) -> dict[str, float]:
    """From two seeds of each, as [seed, anchor, row, column]. Errors are relative to the light near by, plus 5% of the
    anchor's, so that dark corners do not count for everything."""
    mean = (ours + theirs).mean(0) / 2
    level = around(mean, 1).mean(0)[:, used] + 0.05 * mean[:, used].mean(-1, keepdims=True)
    ours, theirs = ours[..., used] / level, theirs[..., used] / level
    variance, cycles_variance = (np.mean((pair[0] - pair[1]) ** 2) / 2 for pair in (ours, theirs))
    # The product of two independent differences leaves only the squared disagreement, all counted against Kiln.
    error = variance + max(np.mean(np.prod(ours - theirs, axis=0)), 0)
    bias = (ours * level).sum() / (theirs * level).sum() - 1
    return {"error": error**0.5, "noise": variance**0.5, "cycles_error": cycles_variance**0.5, "bias": bias}


def versus_cycles(command: list[str], folder: Path, options: argparse.Namespace) -> dict[str, Any]:
    make_clay(folder / "scene.glb")
    size, keys = options.size or 512, f"size = {options.size or 512}\n"
    # Kiln moves samples that are near other geometry or a chart's edge, and Cycles does not; the rest are compared.
    bake_lightmap(command, folder, HOURS[:1], 1, 0, keys)
    density = json.loads((folder / "tmp/out/lightmap/manifest.json").read_text())["texels_per_metre"]
    bake_lightmap(command, folder, HOURS[:1], 8, 0, f"{keys}occlusion_distance = {1.5 / density}\n")
    in_the_open = read_pages(folder, "occlusion", size)[0] > 2.99
    theirs, cycles_seconds = bake_with_cycles(folder, size, options.cycles_samples, max(options.anchors))
    used = around(in_the_open & (theirs[0, 0, ..., 3] > 0), 1).min(0)
    figures = {"texels_compared": used.mean()}
    for count in options.anchors:
        hours, seconds, ours = HOURS[:count], [], []
        for seed in (1, 2):
            seconds.append(bake_lightmap(command, folder, hours, options.samples or 64, seed, keys))
            ours.append(read_pages(folder, "irradiance", size)[[sorted(hours).index(hour) for hour in hours]])
        found = compare(np.array(ours), theirs[:, :count, ..., :3].sum(-1), used)
        found.update(seconds=min(seconds), cycles_seconds=cycles_seconds[:count].sum())
        work, cycles_work = (found[f"{who}seconds"] * found[f"{who}error"] ** 2 for who in ("", "cycles_"))
        found["speedup_at_equal_error"] = cycles_work / work
        figures.update({f"{count}_anchors_{key}": value for key, value in found.items()})
    return figures


def time_job(command: list[str], folder: Path, options: argparse.Namespace) -> dict[str, Any]:
    table = f"[lightmap]\nsize = {options.size or 2048}\n"
    runs = [bake(command, folder, sorted(HOURS), options.samples or 256, table) for _ in range(options.runs)]
    print(runs[-1][1], end="", file=sys.stderr)
    return {"first_seconds": runs[0][0], "seconds": min(seconds for seconds, _ in runs)}  # the first compiles kernels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mode", choices=["cycles", "job"])
    parser.add_argument("--kiln", type=Path, default=Path(__file__).parents[1] / "build/kiln")
    data = os.environ.get("KILN_TEST_DATA")
    parser.add_argument("--data", type=Path, default=data, required=not data, help="holds data/scenes/")
    parser.add_argument("--scene", default="sponza", help="a GLB there, without its ending")
    parser.add_argument("--size", type=int, help="512 beside Cycles, and 2048 for the job")
    parser.add_argument("--samples", type=int, help="64 beside Cycles, and 256 for the job")
    parser.add_argument("--cycles-samples", type=int, default=64, choices=range(2, 4097), metavar="N")
    parser.add_argument("--anchors", type=int, nargs="+", default=[1, 4], choices=range(1, 5), help="beside Cycles")
    parser.add_argument("--runs", type=int, default=3, choices=range(1, 100), metavar="N", help="of the job")
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options = parser.parse_args(sys.argv[1:split])
    flags = sys.argv[split + 1 :] or (["--device", "cpu"] if options.mode == "cycles" else [])
    command = [str(options.kiln.resolve()), "bake", *flags]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copyfile(options.data / f"data/scenes/{options.scene}.glb", folder / "scene.glb")
        figures = (time_job if options.mode == "job" else versus_cycles)(command, folder, options)
    print(json.dumps({key: round(float(value), 4) for key, value in figures.items()}))


if __name__ == "__main__":
    main()
