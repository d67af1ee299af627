#!/usr/bin/env python3
"""Times the glTF loader on Sponza (from KILN_TEST_DATA) and on two scenes of 10 million triangles.

    bench/gltf_import.py build [--blender]

Build the target bench_load first. --blender also times Blender's importer on Sponza.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

from gltf_builder import Scene, ground  # noqa: E402

BLENDER_IMPORT = """
import bpy, numpy, sys, time
numpy.bool = bool  # Blender 3.4's importer predates numpy 1.24
start = time.perf_counter()
bpy.ops.import_scene.gltf(filepath=sys.argv[-1])
print(f"Blender imports it in {1000 * (time.perf_counter() - start):.0f} ms")
"""


def write_terrain(path: Path, meshes: int, cuts: int) -> Path:
    """Every mesh has its own positions, normals, UVs and indices."""
    scene, tile = Scene(), ground(1, cuts=cuts)
    for number in range(meshes):
        scene.add(f"Tile{number}", tile, translation=(number, 0, 0))
    return scene.write(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path)
    parser.add_argument("--blender", action="store_true")
    options = parser.parse_args()
    loader = options.build / "bench" / "bench_load"
    sponza = Path(os.environ["KILN_TEST_DATA"]) / "data" / "scenes" / "sponza.glb"
    subprocess.run([loader, sponza], check=True)
    if options.blender:
        command = ["blender", "-b", "--factory-startup", "--python-expr", BLENDER_IMPORT, "--", str(sponza)]
        output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        print(next(line for line in output.splitlines() if line.startswith("Blender imports")), flush=True)
    for name, meshes, cuts in (("one-mesh.glb", 1, 2237), ("10000-meshes.glb", 10_000, 23)):
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([loader, write_terrain(Path(folder) / name, meshes, cuts)], check=True)


if __name__ == "__main__":
    main()
