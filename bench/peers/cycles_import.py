"""Runs inside Blender: times its import of the working folder's scene.glb."""

import time
from pathlib import Path

import bpy

from bench.peers.cycles_scene import VERSION


def main() -> None:
    start = time.perf_counter()
    bpy.ops.import_scene.gltf(filepath=str(Path("scene.glb").resolve()))
    Path("imported").write_text(f"{VERSION} {time.perf_counter() - start}")
