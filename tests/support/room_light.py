"""Compares a town's adaptive volume with single probes of dense volumes, which share none of its fitting."""

import re
import subprocess
from pathlib import Path

import numpy as np
from artifacts import AXES, read_probes
from gltf_builder import Array
from probe_scenes import volume
from probe_tree import ProbeTree
from town import Room

HEAD_HIGH = (0.3, 0.75, 0.3)  # clear of the furniture, and of the lamp in the middle


def room_errors(kiln: Path, scene: Path, baked: Path, rooms: list[Room], device: str) -> tuple[list[float], Array]:
    """At the first anchor: each lit room's relative error over six normals, and each closet's light over the sky's."""
    light, lit = ProbeTree(baked), [room for room in rooms if room.light != "none"]
    places = [room.at(HEAD_HIGH).round(2) for room in lit]
    recipe = (scene / "bake.toml").read_text()
    (scene / "reference").mkdir(exist_ok=True)
    head = re.sub(r"samples = \d+", "samples = 64", recipe[: recipe.index("[[volumes]]")], count=1)
    (scene / "reference/bake.toml").write_text(head + "".join(volume(at, name=f"r{i}") for i, at in enumerate(places)))
    command = [kiln, "bake", "--scene", "reference", "--assets", ".", "--out", "tmp/reference", "--device", device]
    subprocess.run(command, cwd=scene, check=True, capture_output=True)
    errors = []
    for number, at in enumerate(places):
        expected = read_probes(scene / f"tmp/reference/r{number}").lobes[0, 0].sum(-1)
        errors.append(np.abs(light(at, AXES).sum(-1) - expected).sum() / expected.sum())
    corners = np.random.default_rng(1).choice([0.02, 0.5, 0.98], (60, 3))
    inside = [light(room.at(corners), np.tile(AXES, (10, 1))).max() for room in rooms if room.light == "none"]
    return errors, np.array(inside) / light(lit[0].origin + np.array([0, 9, 0]), (0, 1, 0)).max()
