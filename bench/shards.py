"""How evenly shards share a bake of the example room, what each repeats, and how a bake grows with probes and anchors.

Usage: .venv/bin/python bench/shards.py [--shards 3] [--samples 16] [--unshared-bounces]
Times are processor seconds on one thread.
"""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def write_recipe(folder: Path, low: list[float], high: list[float], spacing: float, share_bounces: bool = True) -> None:
    (folder / "bake.toml").write_text(
        f'scene = "room.glb"\napp = "bench"\nanchors = [12]\nsamples = 4\n'
        f"share_bounces = {str(share_bounces).lower()}\n"
        f'[[volumes]]\nname = "room"\nmin = {low}\nmax = {high}\nspacing = {spacing}\n'
    )


def bake(folder: Path, *flags: str) -> tuple[float, float]:
    """Processor seconds, and peak megabytes."""
    command = [str(ROOT / "build/kiln"), "bake", "--scene", ".", "--device", "cpu", "--threads", "1", "--force", *flags]
    done = subprocess.run(["time", "--format=%U %S %M", *command], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    user, system, kibibytes = map(float, done.stderr.split()[-3:])
    return user + system, kibibytes * 1024 / 1e6


def compare_shards(folder: Path, count: int, samples: int, share_bounces: bool) -> None:
    write_recipe(folder, [-2.5, 0.25, -2], [0.25, 2.5, 2], 0.25, share_bounces)
    flags = ("--samples", str(samples))
    alone = bake(folder, *flags)[0]
    shutil.rmtree(folder / "tmp")
    shards = []
    for shard in range(count):
        for light in folder.glob("tmp/**/*.bounces"):  # shards that start together cannot reuse each other's
            light.unlink()
        shards.append(bake(folder, *flags, "--shard", f"{shard}/{count}")[0])
    assembly = bake(folder, *flags)[0]
    repeated = (sum(shards) + assembly - alone) / (count - 1)
    print(
        f"2040 probes: alone {alone:.2f} s; shards {min(shards):.2f} to {max(shards):.2f} s, the "
        f"slowest {max(shards) * count / sum(shards):.2f} times the mean; assembly {assembly:.2f} s; serial share "
        f"{(repeated + assembly) / alone:.0%}; speed-up {alone / (max(shards) + assembly):.1f}"
    )


def compare_sizes(folder: Path) -> None:
    for columns, anchors in ((3, 3), (30, 3), (3, 30)):
        reach = 0.0625 * (columns - 1)
        write_recipe(folder, [-reach, 1.5, 0], [reach, 1.75, 0.5], 0.125)
        seconds, megabytes = bake(folder, "--anchors", ",".join(str(7 + 10 * i / anchors) for i in range(anchors)))
        print(f"{15 * columns} probes, {anchors} anchors: {seconds:.2f} s, {megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shards", type=int, default=3, choices=range(2, 65), metavar="N")
    parser.add_argument("--samples", type=int, default=16)
    parser.add_argument("--unshared-bounces", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(ROOT / "examples/room/room.glb", folder)
        compare_shards(folder, given.shards, given.samples, not given.unshared_bounces)
        compare_sizes(folder)


if __name__ == "__main__":
    main()
