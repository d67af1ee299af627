"""Props, plates, detail atlases and shader textures as plain files."""

import numpy as np
import OpenEXR
import pytest
from artifacts import read_manifest
from captures import even_sky, prop_rays, write_recipe
from detail_files import MAPS, Atlas, decode_level
from detail_scenes import patch, scene_of, write_scene
from engine_lookups import read_ktx2
from gltf_builder import Scene, ground, quad, sphere
from PIL import Image

GLOW = np.array([0.5, 1, 2])


def read_exr(path):
    return OpenEXR.File(str(path)).channels()["RGBA"].pixels.astype(float)


def read_png(path):
    return np.asarray(Image.open(path).convert("RGBA"), int)


@pytest.fixture
def export(kiln, tmp_path):
    """Bakes the recipe in the test's folder, exports it there as files/, and returns the one entry of a list."""

    def run(kind, *flags, baking=()):
        kiln("bake", "--scene", ".", "--out", "tmp/out", "--device", "cpu", *baking)
        kiln("export", "tmp/out", "--for", "files", "--to", "files", *flags)
        kiln("verify", "files")
        (entry,) = read_manifest(tmp_path / "files")[kind]
        return entry

    run.folder = tmp_path / "files"
    return run


def test_a_prop_holds_a_glowing_balls_light_normals_and_distances(export, tmp_path):
    scene = Scene()
    scene.add("Ball", sphere(0.5, (1, 2, 3), 48), scene.emissive(GLOW))
    scene.write(tmp_path / "scene.glb")
    table = '[[prop]]\nname = "ball"\nnode = "Ball"\nframes_per_side = 2\natlas_size = 64\n'
    write_recipe(tmp_path, even_sky(0) + table, anchors=(9, 15), samples=16)
    prop = export("props", "--hours", "10")

    (hour,) = prop["hours"]
    radiance, geometry = read_exr(export.folder / hour["radiance_exr"]), read_exr(export.folder / prop["geometry_exr"])
    assert np.array_equal(read_ktx2(export.folder / hour["radiance"]).levels[0][0], radiance)
    solid = radiance[..., 3] == 1
    assert 0.1 < solid.mean() < 0.8 and radiance[0, 0, 3] == 0
    np.testing.assert_allclose(radiance[solid][:, :3] / GLOW, 1, rtol=0.01)
    eyes, rays = prop_rays(tmp_path / "tmp/out/props/ball")
    by_frame, solid = geometry.reshape(2, 32, 2, 32, 4).swapaxes(1, 2), solid.reshape(2, 32, 2, 32).swapaxes(1, 2)
    points = eyes + rays * by_frame[..., 3:]
    np.testing.assert_allclose(points[solid], (1, 2, 3) + 0.5 * by_frame[solid][:, :3], atol=0.015)
    np.testing.assert_allclose(prop["center"], (1, 2, 3), atol=0.01)
    assert read_png(export.folder / prop["sheet_png"])[..., :3].max() > 100


SCENE_FILE = """format = 1
sky = { kind = "room", room = { floor = [0.25, 0.25, 0.25], wall = [0.25, 0.25, 0.25], ceiling = [0.25, 0.25, 0.25] } }
camera = { at = [0, 0, 3], look_at = [0, 0, 0], fov = 40 }
mesh.card.file = "scene.glb"
object = [{ name = "card", mesh = "card" }]
"""


def test_a_plate_shows_a_glowing_card_where_the_camera_sees_it(export, tmp_path):
    scene = Scene()
    scene.add("Card", quad((-2, 2, 0), (4, 0, 0), (0, 4, 0)), scene.emissive(GLOW))
    scene.write(tmp_path / "scene.glb")
    (tmp_path / "card.scene.toml").write_text(SCENE_FILE)
    write_recipe(tmp_path, '[plates]\nscene = "card.scene.toml"\nsize = [32, 16]\noverscan = 0\n', samples=1)
    plate = export("plates")

    color, geometry = (
        read_exr(export.folder / name) for name in (plate["hours"][0]["color_exr"], plate["geometry_exr"])
    )
    assert color.shape == geometry.shape == (16, 32, 4)
    np.testing.assert_allclose(color[:6, :14, :3] / GLOW, 1, rtol=0.01)
    np.testing.assert_allclose(geometry[:6, :14] - (0, 0, 1, 3), 0, atol=0.01)
    for sky in (np.s_[10:], np.s_[:, 18:]):
        np.testing.assert_allclose(color[sky][..., :3], 0.25, rtol=0.01)
        assert not geometry[sky].any()


def test_detail_pages_keep_their_blocks_and_decode_as_pillow_does(export, tmp_path):
    write_scene(tmp_path, scene_of(Slab=patch()))
    detail = export("details", baking=["--detail"])

    atlas = Atlas(tmp_path / "tmp/out/detail")
    (part,) = detail["parts"]
    assert all(part[key] == atlas.parts["Slab"][key] for key in ("node", "page", "scale", "offset"))
    for name, channels in zip(MAPS, (3, 2, 1), strict=True):
        file = (export.folder / detail[name][0]).read_bytes()
        assert all(np.array_equal(decode_level(file, level), atlas.page(0, name, level)) for level in (0, 4))
        expected = np.atleast_3d(atlas.page(0, name))[..., :channels].astype(int)
        assert np.ptp(expected) > 0
        assert abs(read_png(export.folder / detail[f"{name}_png"][0])[..., :channels] - expected).max() <= 1


def write_texture(folder, body, keys=""):
    scene = Scene()
    scene.add("Floor", ground(2), scene.lambert())
    scene.write(folder / "scene.glb")
    (folder / "paint.sl").write_text(f"surface paint() {{ {body}; }}")
    table = f'[[texture]]\nname = "floor"\nnode = "Floor"\nshader = "paint.sl"\nsize = [8, 4]\n{keys}'
    write_recipe(folder, table, anchors=(8, 12), samples=1)


def test_a_texture_has_each_formats_own_alpha_and_encoding(export, tmp_path):
    write_texture(tmp_path, "Oi = 0.5; Ci = Oi * color(s, t, 0.2)", 'png = "srgb"')
    texture = export("textures", "--hours", "9,10")

    (hour,) = texture["hours"]
    s, t = np.meshgrid((np.arange(8) + 0.5) / 8, (np.arange(4) + 0.5) / 4)
    straight = np.dstack([s, t, 0 * s + 0.2, 0 * s + 0.5])
    np.testing.assert_allclose(read_ktx2(export.folder / hour["color"]).levels[0][0], straight, atol=1e-3)
    np.testing.assert_allclose(read_exr(export.folder / hour["color_exr"]), straight * (0.5, 0.5, 0.5, 1), atol=1e-3)
    coded = np.dstack([1.055 * straight[..., :3] ** (1 / 2.4) - 0.055, straight[..., 3]])
    np.testing.assert_allclose(read_png(export.folder / hour["color_png"]), 255 * coded, atol=0.6)
    assert (texture["node"], texture["uv_set"], texture["png_encoding"]) == ("Floor", 0, "srgb")


def test_a_lit_texture_blends_between_its_anchors(export, kiln, tmp_path):
    write_texture(tmp_path, "Ci = diffuse(normalize(N))")
    hours = export("textures", "--hours", "8,9,12")["hours"]

    reds = [read_exr(export.folder / hour["color_exr"])[..., 0].mean() for hour in hours]
    early, noon = 1.55648 * 0.60565 / np.pi, 1.92876 * 0.93003 / np.pi  # the default sun on level ground
    np.testing.assert_allclose(reds, [early, 0.75 * early + 0.25 * noon, noon], rtol=3e-3)
    assert "no volume" in kiln("export", "tmp/out", "--for", "three", "--to", "web", status=1).stderr
