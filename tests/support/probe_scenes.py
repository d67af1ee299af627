"""Writes probe recipes, and bakes them."""

import numpy as np
from artifacts import AXES, read_probes
from gltf_builder import Scene, box

NO_SUN = '[sun]\nmodel = "fixed"\ntoward = [0, 1, 0]\ncolor = [1, 1, 1]\nirradiance = 0\n'


def even_sky(radiance):
    """Recipe tables for a sky of one radiance all around, and no sun."""
    colors = "".join(f"{part} = {[radiance] * 3}\n" for part in ("floor", "wall", "ceiling"))
    return f'{NO_SUN}[sky]\nkind = "room"\n[sky.room]\nwidth = 8\n{colors}'


def volume(low, high=None, spacing=0.5, name="main"):
    """A [[volumes]] table; one probe when `high` is left out. A bound may be one number for all axes."""
    low, high = (np.broadcast_to(np.asarray(v, float), 3).tolist() for v in (low, low if high is None else high))
    return f'[[volumes]]\nname = "{name}"\nmin = {low}\nmax = {high}\nspacing = {spacing}\n'


def adaptive_volume(budget, name="main", corners=None):
    """A [[volumes]] table without a spacing. `corners` are its min and max."""
    bounds = f"min = {list(corners[0])}\nmax = {list(corners[1])}\n" if corners else ""
    return f'[[volumes]]\nname = "{name}"\nbudget = {budget}\n{bounds}'


def sealed_box(glow):
    """A room of 2 m, whose black walls are 10 cm thick, cross at its corners, and glow with this radiance."""
    scene = Scene()
    for axis in AXES:
        scene.add("Wall", box(np.where(axis > 0, 1, -1.1), np.where(axis < 0, -1, 1.1)), scene.emissive(glow))
    return scene


def write_scene(folder, scene, tables, samples=16, anchors=(12,)):
    scene.write(folder / "scene.glb")
    head = f'scene = "scene.glb"\napp = "test"\nanchors = {list(anchors)}\nsamples = {samples}\n'
    (folder / "bake.toml").write_text(head + tables)
    return folder


class ProbeBaker:
    """Bakes into one folder, again and again, and samples the last result."""

    def __init__(self, kiln, folder, device):
        self.kiln, self.folder, self.device, self.out = kiln, folder, device, folder / "tmp/out"

    def __call__(self, scene, tables, *flags, **recipe):
        write_scene(self.folder / "scene", scene, tables, **recipe)
        self.kiln("bake", "--scene", "scene", "--out", self.out, "--device", self.device, "--force", *flags)
        return read_probes(self.out)

    def sample(self, at, normal, hour=12, *flags):
        at, normal = (",".join(str(float(x)) for x in vector) for vector in (at, normal))
        done = self.kiln("sample", self.out, "--at", at, "--normal", normal, "--hour", hour, *flags)
        assert not done.stderr
        return np.array(done.stdout.split(), float)
