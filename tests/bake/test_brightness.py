"""Light past the range of half floats keeps its hue, and a bake that would lose much of it is refused."""

import re

import numpy as np
import pytest
from artifacts import read_probes
from captures import read_cubes
from gltf_builder import Scene, ground, turn
from lightmap_files import Lightmap
from long_bakes import SCENE_FILE
from probe_scenes import NO_SUN, even_sky, volume, write_scene

BAKE = ("bake", "--scene", "scene", "--out", "tmp/out", "--device", "cpu")
HUE = np.array([1, 0.8, 0.6])
LIGHTMAP = "[lightmap]\nsize = 64\ndirect_sun = true\n"


def floor_under(kind, intensity, **place):
    scene = Scene()
    scene.add("Floor", ground(8), scene.lambert(0))
    scene.light("Lamp", kind, intensity, {"color": HUE.tolist()}, **place)
    return scene


def floor_light(tmp_path, point=(1, 0, 1)):
    return Lightmap(tmp_path / "tmp/out/lightmap").at("Floor", [point])[0, 0, :3]


def lobe_toward_lamp(tmp_path):
    return read_probes(tmp_path / "tmp/out").lobes[0, 0, 2]


@pytest.mark.parametrize(
    ("scene", "tables", "read"),
    [
        (floor_under("directional", 1e5, rotation=turn([1, 0, 0], -90).tolist()), LIGHTMAP, floor_light),
        (floor_under("point", 1e5, translation=[0, 2, 0]), volume([0, 1, 0]), lobe_toward_lamp),
    ],
    ids=["lightmap", "probes"],
)
def test_a_lamp_that_is_too_bright_is_refused_with_a_scale_that_fits(kiln, tmp_path, scene, tables, read):
    write_scene(tmp_path / "scene", scene, "light_scale = 2\n" + even_sky(0) + tables)
    scale = re.search(r"would be lost.*set light_scale = ([\d.e-]+),", kiln(*BAKE, status=1).stderr)[1]
    assert not (tmp_path / "tmp/out").exists() and 0.4 < float(scale) < 0.655
    write_scene(tmp_path / "scene", scene, f"light_scale = {scale}\n" + even_sky(0) + tables)
    assert not kiln(*BAKE).stderr
    np.testing.assert_allclose(read(tmp_path), 1e5 * float(scale) * HUE, rtol=0.005)


@pytest.mark.parametrize("tables", [LIGHTMAP, volume([0, 1, 0])], ids=["lightmap", "probes"])
def test_a_sky_that_is_too_bright_is_refused_with_a_factor_that_fits(kiln, tmp_path, tables):
    scene = Scene()
    scene.add("Floor", ground(8), scene.lambert(0))
    write_scene(tmp_path / "scene", scene, even_sky(1e6) + tables)
    factor = re.search(r"no glTF lamp.* by ([\d.e-]+)$", kiln(*BAKE, status=1).stderr)[1]
    write_scene(tmp_path / "scene", scene, even_sky(1e6 * float(factor)) + tables)
    kiln(*BAKE)


@pytest.mark.parametrize("directional", ["false", "true"])
def test_a_few_texels_that_are_too_bright_keep_their_hue(kiln, tmp_path, directional):
    """Irradiance peaks at 75,000, and under 1% of the light lies past 65,504."""
    scene = floor_under("point", 75000 * 0.5**2, translation=[0, 0.5, 0])
    write_scene(tmp_path / "scene", scene, even_sky(0) + f"[lightmap]\nsize = 256\ndirectional = {directional}\n")
    kiln(*BAKE)
    light = floor_light(tmp_path, (0, 0, 0))
    assert light[0] > 65000
    np.testing.assert_allclose(light / light[0], HUE, rtol=0.002)


def test_a_probe_that_is_too_bright_among_many_keeps_its_hue(kiln, tmp_path):
    scene = floor_under("point", 70000 * 0.5**2, translation=[0, 1.5, 0])
    write_scene(tmp_path / "scene", scene, even_sky(1000) + volume([0, 1, 0], [9, 1, 9], 1))
    kiln(*BAKE)
    whole = 70000 * HUE + 1000 * np.pi
    np.testing.assert_allclose(lobe_toward_lamp(tmp_path), whole * 65504 / whole[0], rtol=0.003)


def test_a_cube_that_is_too_bright_keeps_its_hue(kiln, tmp_path):
    sky = f'{NO_SUN}[sky]\nkind = "room"\n[sky.room]\nwidth = 8\n'
    sky += "".join(f"{part} = {(2e5 * HUE).tolist()}\n" for part in ("floor", "wall", "ceiling"))
    cube = '[[reflection]]\nname = "a"\nposition = [0, 1, 0]\nmin = [-1, 0, -1]\nmax = [1, 2, 1]\nresolution = 4\n'
    write_scene(tmp_path / "scene", floor_under("point", 0), sky + cube)
    assert "half floats clip" in kiln(*BAKE).stderr
    top = read_cubes(tmp_path / "tmp/out/reflections/a")[0][0, 2, ..., :3]
    np.testing.assert_allclose(top, np.broadcast_to(65504 * HUE, top.shape), rtol=0.001)


def test_plates_and_textures_tell_of_their_loss(kiln, tmp_path):
    scene = Scene()
    floor = ground(8)
    scene.add("Floor", floor.but(uvs=floor.positions[:, [0, 2]] / 8 + 0.5), scene.emissive(2e5 * HUE))
    tables = '[plates]\nscene = "yard.scene.toml"\nsize = [16, 16]\nmax_samples = 2\n'
    write_scene(
        tmp_path / "scene", scene, tables + '[[texture]]\nname = "a"\nnode = "Floor"\nshader = "a.sl"\nsize = 4\n'
    )
    (tmp_path / "scene/yard.scene.toml").write_text(SCENE_FILE)
    (tmp_path / "scene/a.sl").write_text("surface a() { Ci = color(2e5, 1e5, 0); Oi = 1; }")
    warnings = kiln(*BAKE).stderr
    assert "texture a: half floats clip 67.2%" in warnings and "plate main: half floats clip" in warnings
