"""How time and memory grow with emitters, triangles and copies.

Usage: PYTHONPATH=tests/support .venv/bin/python bench/scaling.py [--device cpu] [emitters] [triangles] [copies] [parts]
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from artifacts import read_probes
from gltf_builder import Geometry, Scene, box, ground, sphere

KILN = Path(__file__).resolve().parents[1] / "build" / "kiln"
DARK = 'sun = { model = "fixed", toward = [0, 1, 0], color = [1, 1, 1], irradiance = 0 }\nsky.shade.12 = [0, 0, 0]\n'


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB at most"


@dataclass(frozen=True)
class Bench:
    folder: Path
    device: str

    def bake(self, keys: str, low: list[float], high: list[float], spacing: float) -> Cost:
        """Times the whole command on the folder's scene.glb."""
        (self.folder / "bake.toml").write_text(
            f'scene = "scene.glb"\napp = "bench"\nanchors = [12]\n{keys}\n'
            f'[[volumes]]\nname = "main"\nmin = {low}\nmax = {high}\nspacing = {spacing}\n'
        )
        command = [str(KILN), "bake", "--scene", ".", "--out", "tmp/out", "--force", "--device", self.device]
        start = time.perf_counter()
        done = subprocess.run(["time", "--format=%M", *command], cwd=self.folder, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if done.returncode:
            raise SystemExit(done.stderr)
        return Cost(seconds, int(done.stderr.split()[-1]) * 1024 / 1e6)


def hills(cuts: int) -> Geometry:
    flat = ground(100, cuts=cuts)
    x, _, z = flat.positions.T
    return flat.but(uvs=None).moved(np.outer(np.sin(x) * np.cos(z), (0, 0.5, 0)))


def emitters(bench: Bench) -> None:
    """Spheres of the same total power under the ceiling of a room."""
    scene = Scene()
    scene.add("Room", box((-6, 0, -6), (6, 4, 6), inward=True), scene.lambert(0.5))
    scene.write(bench.folder / "scene.glb")
    seconds = []
    for count in (5, 500):
        places = np.random.default_rng(1).uniform((-5.5, 3.4, -5.5), (5.5, 3.9, 5.5), (count, 3))
        lamps = "".join(
            f"[[emitter]]\nposition = {at.tolist()}\nradius = 0.02\ncolor = [1, 1, 1]\nintensity = {50 / count}\n"
            for at in places
        )
        costs, lobes = [], []
        for seed in (1, 2):
            costs.append(bench.bake(f"samples = 64\nseed = {seed}\n{DARK}{lamps}", [-4, 0.5, -4], [4, 2.5, 4], 2))
            lobes.append(read_probes(bench.folder / "tmp/out").lobes)  # type: ignore[no-untyped-call]
        noise = np.sqrt(np.mean(((lobes[0] - lobes[1]) / (lobes[0] + lobes[1])) ** 2) * 2)
        seconds.append(min(cost.seconds for cost in costs))
        print(f"{count} emitters, 50 probes, 64 samples: {seconds[-1]:.2f} s, noise {noise:.2%}")
    print(f"500 emitters take {seconds[1] / seconds[0]:.2f} times as long as 5")


def triangles(bench: Bench) -> None:
    scene, terrain = Scene(), hills(2237)
    scene.add("Hills", terrain, scene.lambert(0.5))
    scene.write(bench.folder / "scene.glb")
    print(f"{len(terrain.triangles):,} triangles, one probe: {bench.bake('samples = 4', [0, 2, 0], [0, 2, 0], 1)}")


def scatter(bench: Bench, shape: Geometry, side: int) -> None:
    scene = Scene()
    mesh = scene.mesh((shape, scene.lambert(0.5)))
    for index in range(side * side):
        scene.add(f"Copy {index}", mesh=mesh, translation=(index % side - side // 2, 0, index // side - side // 2))
    scene.write(bench.folder / "scene.glb")
    cost = bench.bake("samples = 16\ndrop_degenerate = true", [-5, 1, -5], [5, 1, 5], 1)
    print(f"{side * side:,} copies of {len(shape.triangles):,} triangles, 121 probes: {cost}")


def copies(bench: Bench) -> None:
    scatter(bench, sphere(0.4, segments=318), 100)


def parts(bench: Bench) -> None:
    scatter(bench, box((0, 0, 0), (0.5, 0.5, 0.5)), 317)


def main() -> None:
    cases: dict[str, Callable[[Bench], None]] = {case.__name__: case for case in (emitters, triangles, copies, parts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(cases))
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    for name in arguments.cases:
        with tempfile.TemporaryDirectory() as folder:
            cases[name](Bench(Path(folder), arguments.device))


if __name__ == "__main__":
    main()
