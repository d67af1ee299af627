"""Light stays on its own side of a wall, in exports of dense and adaptive volumes, read as each engine would."""

from itertools import product

import numpy as np
import pytest
from artifacts import AXES, read_manifest
from engine_lookups import GodotProbes, bevy_volumes
from engine_scenes import bake_and_export
from gltf_builder import Scene, box, turn
from numpy.testing import assert_allclose
from probe_scenes import even_sky, volume, write_scene

HALF = np.array([1.1, 0.8, 0.95])  # of the room inside
MIDDLE = np.array([0.13, 0.21, -0.07])
ADAPTIVE = '[[volumes]]\nname = "main"\nmin = [-2.5, -2.5, -2.5]\nmax = [2.5, 2.5, 2.5]\n'
VOLUMES = {"dense": volume(-2.5, 2.5), "adaptive": ADAPTIVE}


def turned(points, rotation):
    twice = 2 * np.cross(rotation[:3], points)
    return points + rotation[3] * twice + np.cross(rotation[:3], twice)


def on_box(half, count=1500):
    """Its corners, and places strewn over its edges and faces."""
    random = np.random.default_rng(1)
    strewn = random.uniform(-1.3, 1.3, (count, 3)).clip(-1, 1)
    return half * np.r_[strewn / abs(strewn).max(1, keepdims=True), list(product((-1, 1), repeat=3))]


def sealed_box(thickness, rotation):
    """It is black, so under a sky of 1 the light is 0 within, and from a half to 1 around it."""
    scene, placed = Scene(), {"translation": MIDDLE, "rotation": rotation}
    black = scene.lambert(0, doubleSided=not thickness)
    scene.add("Inside", box(-HALF, HALF, inward=True), black, **placed)
    if thickness:
        scene.add("Outside", box(-HALF - thickness, HALF + thickness), black, **placed)
    return scene


@pytest.mark.parametrize("kind", VOLUMES)
@pytest.mark.parametrize(("thickness", "degrees"), [(0.1, 0), (0.1, 37), (0, 0), (0, 37)])
def test_a_sealed_box_is_dark_inside_and_bright_outside_in_godot(kiln_path, tmp_path, kind, thickness, degrees):
    rotation = turn((1, 2, 3), degrees)
    write_scene(tmp_path, sealed_box(thickness, rotation), even_sky(1) + VOLUMES[kind], samples=4)
    bake_and_export(kiln_path, tmp_path, "godot")
    probes = GodotProbes(tmp_path / "baked")
    inside = np.concatenate([on_box(HALF - gap) for gap in (0.05, 0.1, 0.3, 0.6)])
    outside = np.concatenate([on_box(HALF + thickness + gap) for gap in (0.05, 0.2, 0.6)])
    for normal in AXES:
        assert probes.light(turned(inside, rotation) + MIDDLE, normal).max() < 0.05
    around = probes.light(turned(outside, rotation) + MIDDLE)
    # A tetrahedron gives a far corner more weight than a trilinear blend, and beyond a wall that one may be dim.
    assert np.percentile(around, 1) > 0.45 and around.min() > 0.25 and around.max() < 1.05
    anywhere = np.random.default_rng(2).uniform(-2.7, 2.7, (20000, 3))
    assert_allclose(probes.weights(anywhere)[1].sum(1), 1, atol=1e-3)


@pytest.mark.parametrize("degrees", [0, 37])
def test_bevys_grid_keeps_an_adaptive_volumes_sealed_box_dark(kiln, tmp_path, degrees):
    """Only a surface that faces a wall from less than a cell away gets what lights that wall's other side."""
    rotation = turn((1, 2, 3), degrees)
    write_scene(tmp_path, sealed_box(0.1, rotation), even_sky(1) + VOLUMES["adaptive"], samples=4)
    bake_and_export(kiln.path, tmp_path, "bevy")
    volumes = read_manifest(tmp_path / "baked")["volumes"]
    diagonal = np.linalg.norm(np.divide(volumes[0]["size"], volumes[0]["resolution"]))

    def light(places, normal):
        return bevy_volumes(tmp_path / "baked", volumes, 0, turned(places, rotation) + MIDDLE, turned(normal, rotation))

    places = on_box(HALF - 0.05, 100)
    for normal in AXES:
        on_far_wall = places[places @ normal < 0.06 - HALF @ abs(normal)]
        assert light(on_far_wall * np.where(normal, 1, 0.5), normal).max() < 0.05
        assert light(np.zeros((1, 3)), normal).max() < 0.05
        clear = (HALF + 0.1 + diagonal) * normal
        at, facing = (",".join(map(str, v)) for v in (turned(clear, rotation) + MIDDLE, turned(normal, rotation)))
        baked = kiln("sample", "tmp/out", "--at", at, "--normal", facing, "--hour", 12).stdout.split()
        assert_allclose(np.pi * light(clear[None], normal)[0], np.array(baked, float), rtol=0.1)
        outer_face = np.array([(HALF + 0.1) * normal])
        assert light(outer_face, normal).min() > 0.1
