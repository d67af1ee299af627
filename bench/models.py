"""Models that are made here, so that they need no outside data."""

from pathlib import Path

import numpy as np
from gltf_builder import Geometry, Scene, box, ground, lathe, merge, quad, sphere
from lightmap_files import unit

from bench.session import Json, write_toml

LAYERS: dict[str, list[float]] = {
    "plank_wood": [0.15, 60, 0.03, 80, 600, 0.3, 0.4, 0.4, 0.45, 2.5],
    "wall_mottle": [2.5, 7, 400, 1400, 250, 36, 0.12, 0.05, 0.016, 0.006],
    "fibre": [2400, 800, 6000, 120, 4800, 80, 0.06, 0.04, 0.07, 0.01],
    "grime": [160, 800, 0.9, 0.84, 0.76, 1.03, 1.02, 1, 1.2, 0.65],
    "scratch": [800, 20, 55, 2400],
    "crinkle": [300, 650, 0.15, 0.06],
    "bark": [],
}


def alone(geometry: Geometry, albedo: float) -> Scene:
    scene = Scene()
    scene.add("Model", geometry, scene.lambert(albedo, doubleSided=True))
    return scene


def hills(cuts: int, albedo: float) -> Scene:
    """One mesh, 100 m square, of 2 * cuts^2 triangles."""
    flat = ground(100, cuts=cuts)
    x, _, z = flat.positions.T
    height = 1.5 * np.sin(x) * np.cos(z) + 0.08 * np.sin(13 * x) * np.sin(11 * z)
    return alone(flat.but(uvs=None, normals=None).moved(np.outer(height, (0, 1, 0))), albedo)


def tree(leaves: int, albedo: float, cut_out: bool) -> Scene:
    """A trunk under twelve clumps of square leaves."""
    scene = alone(lathe([(0.05, 3.5), (0.15, 1.5), (0.2, 0.3), (0.35, 0)], 24), albedo)
    random = np.random.default_rng(1)
    clumps = (0, 3.2, 0) + 1.3 * unit(random.normal(size=(12, 3)))
    centres = clumps[random.integers(12, size=leaves)] + random.uniform(0.3, 0.9, (leaves, 1)) * unit(
        random.normal(size=(leaves, 3))
    )
    rights = unit(random.normal(size=(leaves, 3)))
    ups = unit(np.cross(rights, random.normal(size=(leaves, 3))))
    x, y = np.mgrid[-1:1:64j, -1:1:64j]
    material = scene.masked(abs(y) < 0.7 * (1 - x * x), albedo) if cut_out else 0
    scene.add("Leaves", merge(list(map(quad, centres, 0.15 * rights, 0.15 * ups))), material)
    return scene


def write_six_parts(folder: Path, largest: int) -> Json:
    """Parts that fill nine tenths of two detail pages of 2048, small enough that their finest layers are not faded.
    Returns the recipe's keys."""
    desk = ground(1.2)
    parts = [
        ("desk", desk.but(uvs=np.asarray(desk.uvs) * (1, 0.72)), 1, (0.45, 0.27, 0.13), ["plank_wood", "scratch"]),
        ("wall", quad((0, 0.3, -0.6), (0.6, 0, 0), (0, 0.6, 0)), 2, (0.8, 0.76, 0.68), ["wall_mottle"]),
        ("paper", ground(0.2, 0.01), 2, (0.85, 0.83, 0.76), ["fibre", "crinkle"]),
        ("knob", sphere(0.05, (0.2, 0.05, 0), 64), 2, (0.7, 0.5, 0.2), ["grime", "scratch"]),
        ("branch", box((-0.3, 0, 0), (-0.2, 0.1, 0.1)), 2, (0.2, 0.12, 0.07), ["bark"]),
        ("cloth", desk.but(uvs=np.asarray(desk.uvs) * (1, 0.25)), 1, (0.2, 0.3, 0.55), ["fibre", "grime"]),
    ]
    scene, library, sizes = Scene(), {}, {}
    for name, geometry, divisor, base, kinds in parts:
        scene.add(name, geometry, scene.material(name=name))
        sizes[name] = largest // divisor
        layers = [
            {"kind": kind, "frequency": 1, "amplitude": 1, "seed": 1, "params": (LAYERS[kind] + [0] * 12)[:12]}
            for kind in kinds
        ]
        library[name] = {"base": base, "layers": layers}
    scene.write(folder / "scene.glb")
    write_toml(folder / "materials.toml", {"materials": library})
    return {"samples": 1, "materials": "materials.toml", "detail": {"sizes": sizes}}
