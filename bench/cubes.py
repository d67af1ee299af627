"""Times reflection cubes and props in grey_white_room. Needs numpy; `cycles` needs blender too.

    cubes.py cycles    a 256-texel cube at 4 anchors, beside Cycles at equal error
    cubes.py jobs      7,266 probes with two cubes, and a 2048-texel prop: each command's whole time

Flags after `--` go to `kiln bake`.
"""

import argparse
import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

CLAY = 0.6
POSITION = [2.5, 1.3, -1.6]
# The default solar sun and daylight sky at these hours.
ANCHORS = {
    8: {"toward": [0.79456, 0.60565, 0.0431], "sun": [1.55648, 1.45691, 1.36894], "sky": [0.5, 0.7, 1]},
    12: {"toward": [0, 0.93003, 0.36748], "sun": [1.92876, 1.8099, 1.70404], "sky": [0.5, 0.7, 1]},
    16: {"toward": [-0.79456, 0.60565, 0.0431], "sun": [1.55648, 1.45691, 1.36894], "sky": [0.5, 0.7, 1]},
    19: {"toward": [-0.88622, 0.11337, -0.44919], "sun": [0.6734, 0.42672, 0.20037], "sky": [0.17136, 0.2399, 0.34272]},
}
# 4,140, 1,386 and 1,740 probes.
VOLUMES = """volumes = [
  { name = "room", min = [0.4, 0.3, -3.2], max = [4.8, 2.5, -0.4], spacing = 0.2 },
  { name = "seats", min = [1, 0.25, -2], max = [3.5, 1.5, -1.375], spacing = 0.125 },
  { name = "sill", min = [1, 0.75, -0.5], max = [2.75, 1.3125, -0.1875], spacing = 0.0625 },
]
"""
PROP = '[[prop]]\nname = "room"\nfile = "scene.glb"\nframes_per_side = 8\natlas_size = 2048\n'


def reflection(position: list[float], resolution: int) -> str:
    box = "min = [-0.3, 0, -3.5]\nmax = [5, 2.8, 0.4]"
    return f"[[reflection]]\nposition = {position}\n{box}\nresolution = {resolution}\n"


def bake(command: list[str], folder: Path, hours: list[int], samples: int, tables: str) -> tuple[float, str]:
    """The seconds that the whole command takes from an empty output folder, and what it prints."""
    head = f'scene = "scene.glb"\napp = "bench"\nanchors = {hours}\nsamples = {samples}\n'
    (folder / "bake.toml").write_text(head + tables)
    if (folder / "tmp").exists():
        shutil.rmtree(folder / "tmp")
    start = time.perf_counter()
    done = subprocess.run(
        [*command, "--scene", ".", "--out", "tmp/out"], cwd=folder, check=True, stdout=subprocess.PIPE, text=True
    )
    return time.perf_counter() - start, done.stdout


def time_jobs(command: list[str], folder: Path, samples: int) -> dict[str, Any]:
    cubes = reflection(POSITION, 128) + reflection([4, 1.3, -2.2], 128)
    figures = {}
    for name, hours, tables in (("probes_and_cubes", [8, 12, 16], VOLUMES + cubes), ("prop", list(ANCHORS), PROP)):
        runs = [bake(command, folder, hours, samples, tables) for _ in range(3)]
        print(runs[-1][1], end="", file=sys.stderr)
        figures[f"{name}_first_seconds"] = runs[0][0]  # may include compiling the kernels
        figures[f"{name}_seconds"] = min(seconds for seconds, _ in runs)
    return figures


def make_clay(path: Path) -> None:
    """Gives every surface of a GLB one Lambert material, which both renderers shade alike."""
    data = path.read_bytes()
    end = 20 + int.from_bytes(data[12:16], "little")
    document = {key: value for key, value in json.loads(data[20:end]).items() if key not in ("textures", "images")}
    matte = {"baseColorFactor": [CLAY, CLAY, CLAY, 1], "metallicFactor": 0}
    clay = {"pbrMetallicRoughness": matte, "extensions": {"KHR_materials_specular": {"specularFactor": 0}}}
    document["materials"] = [clay] * len(document["materials"])
    text = json.dumps(document).encode()
    text = text.ljust(-(-len(text) // 4) * 4)
    header = struct.pack("<4s3I4s", b"glTF", 2, 20 + len(text) + len(data) - end, len(text), b"JSON")
    path.write_bytes(header + text + data[end:])


def bake_cube(command: list[str], folder: Path, resolution: int, samples: int, seed: int) -> tuple[Array, float]:
    seconds, _ = bake(command, folder, list(ANCHORS), samples, f"seed = {seed}\n" + reflection(POSITION, resolution))
    files = sorted(folder.glob("tmp/out/reflections/*/cube-*.bin"))
    first_mips = np.array([np.fromfile(file, "<f2", 24 * resolution**2, offset=16) for file in files], float)
    return first_mips.reshape(-1, 6, resolution, resolution, 4)[..., :3], seconds


def render_cubes(folder: Path, resolution: int, samples: int) -> tuple[list[Array], float]:
    """Two renders, and the seconds that one spends on its samples: what a render of 1 shows to be fixed is left out."""
    runs = [("warm", 1, 0), ("fixed", 1, 0), ("first", samples, 1), ("second", samples, 2)]
    job = {
        "scene": str(folder / "scene.glb"),
        "position": POSITION,
        "resolution": resolution,
        "anchors": list(ANCHORS.values()),
        "runs": [dict(zip(("name", "samples", "seed"), run, strict=True)) for run in runs],
    }
    (folder / "job.json").write_text(json.dumps(job))
    script = Path(__file__).with_name("cycles_cubes.py")
    command = [
        "blender",
        "-b",
        "--factory-startup",
        "--python-exit-code",
        "1",
        "-P",
        str(script),
        "--",
        str(folder / "job.json"),
    ]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    seconds = {name: float(value) for name, value in re.findall(r"^seconds of (\w+): (.+)$", printed, re.MULTILINE)}
    per_sample = (min(seconds["first"], seconds["second"]) - seconds["fixed"]) / (samples - 1)
    return [np.load(folder / f"{name}.npy").astype(float) for name in ("first", "second")], per_sample * samples


def local_level(image: Array) -> Array:
    """The mean of each 16 x 16 block, plus 5% of the anchor's, so that dark corners do not count for everything."""
    anchors, faces, side, _ = image.shape
    blocks = image.reshape(anchors, faces, side // 16, 16, side // 16, 16).mean(axis=(3, 5))
    return np.asarray(blocks.repeat(16, 2).repeat(16, 3) + 0.05 * image.mean(axis=(1, 2, 3), keepdims=True))


def versus_cycles(
    command: list[str], folder: Path, resolution: int, samples: int, cycles_samples: int
) -> dict[str, Any]:
    make_clay(folder / "scene.glb")
    bakes = [bake_cube(command, folder, resolution, samples, seed) for seed in (1, 2)]
    renders, cycles_seconds = render_cubes(folder, resolution, cycles_samples)
    ours, theirs = np.array([cube.sum(-1) for cube, _ in bakes]), np.array([cube.sum(-1) for cube in renders])
    level = local_level(ours.mean(0) + theirs.mean(0)) / 2
    # Two seeds give each renderer's variance. The product of two independent differences leaves only the squared
    # disagreement, all of which is counted against Kiln.
    variance, cycles_variance = (np.mean(((pair[0] - pair[1]) / level) ** 2) / 2 for pair in (ours, theirs))
    error = variance + max(np.mean(np.prod((ours - theirs) / level, axis=0)), 0)
    seconds = min(seconds for _, seconds in bakes)
    return {
        "seconds": seconds,
        "error": error**0.5,
        "noise": variance**0.5,
        "bias": (ours / level).mean() / (theirs / level).mean() - 1,
        "cycles_seconds": cycles_seconds,
        "cycles_error": cycles_variance**0.5,
        "speedup_at_equal_error": cycles_seconds * cycles_variance / (seconds * error),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mode", choices=["cycles", "jobs"])
    parser.add_argument("--kiln", type=Path, default=Path(__file__).parents[1] / "build/kiln")
    data = os.environ.get("KILN_TEST_DATA")
    parser.add_argument(
        "--data", type=Path, default=data, required=not data, help="holds data/scenes/grey_white_room.glb"
    )
    parser.add_argument("--samples", type=int, default=64)
    parser.add_argument("--cycles-samples", type=int, default=64, choices=range(2, 4097), metavar="N")
    parser.add_argument("--resolution", type=int, default=256, choices=[16, 32, 64, 128, 256, 512, 1024])
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options = parser.parse_args(sys.argv[1:split])
    flags = sys.argv[split + 1 :] or (["--device", "cpu"] if options.mode == "cycles" else [])
    command = [str(options.kiln.resolve()), "bake", *flags]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copyfile(options.data / "data/scenes/grey_white_room.glb", folder / "scene.glb")
        if options.mode == "jobs":
            figures = time_jobs(command, folder, options.samples)
        else:
            figures = versus_cycles(command, folder, options.resolution, options.samples, options.cycles_samples)
    print(json.dumps({key: round(float(value), 4) for key, value in figures.items()}))


if __name__ == "__main__":
    main()
