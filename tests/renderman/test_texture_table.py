"""[[texture]] in a recipe."""

import numpy as np
import pytest
from artifacts import read_listed, read_manifest, snapshot
from gltf_builder import Scene, ground, quad, sphere
from PIL import Image

RECIPE = """scene = "scene.glb"
app = "test"
anchors = [9, 12]
samples = 1
[sun]
model = "fixed"
toward = [0.6, 0.8, 0]
color = [1, 0.5, 0.25]
irradiance = 2
[[texture]]
name = "floor"
node = "Floor"
size = [32, 16]
"""


@pytest.fixture
def bake(kiln, tmp_path):
    """Bakes a shader's body over a floor 2 m across, and returns the last layer's texels and the run."""

    def run(body, keys="", scene=None, parameters="", status=0, arguments=("--force",)):
        if scene is None:
            scene = Scene()
            scene.add("Floor", ground(2), scene.lambert(0.5))
        scene.write(tmp_path / "scene.glb")
        (tmp_path / "paint.sl").write_text(f"surface paint({parameters}) {{ {body}; }}")
        (tmp_path / "bake.toml").write_text(f'{RECIPE}shader = "paint.sl"\n{keys}')
        done = kiln("bake", "--scene", ".", "--out", "tmp/out", *arguments, status=status)
        if status:
            return None, done
        data = read_listed(run.folder, read_manifest(run.folder)["layers"][-1]["ktx2"])
        return np.frombuffer(data[-32 * 16 * 8 :], "<f2").reshape(16, 32, 4).astype(float), done

    run.folder = tmp_path / "tmp" / "out" / "textures" / "floor"
    return run


U, V = np.meshgrid((np.arange(32) + 0.5) / 32, (np.arange(16) + 0.5) / 16)


def test_the_top_row_is_v_zero(bake, kiln):
    texels, _ = bake(
        'Ci = color(s, t, zcomp(transform("world", P)) * k[1])', "params = {k = [0, 3]}", None, "float k[2]"
    )
    np.testing.assert_allclose(texels, np.stack([U, V, 6 * V - 3, 0 * U + 1], -1), rtol=1e-3, atol=1e-4)
    assert np.abs(np.asarray(Image.open(bake.folder / "texture-000.png"))[..., 1] - 255 * V).max() < 0.6
    assert read_manifest(bake.folder)["anchors"] == [9]
    kiln("verify", "tmp/out")
    (bake.folder / "texture-000.png").write_bytes(b"damaged")
    assert "texture-000.png" in kiln("verify", "tmp/out", status=1).stderr


def test_derivatives_are_along_the_texture(bake):
    texels, _ = bake("Ci = Du(P) + 2 * dPdv + normalize(calculatenormal(P))")
    np.testing.assert_allclose(texels[..., :3], np.broadcast_to([2, 1, 4], (16, 32, 3)), atol=2e-3)


def test_the_sun_lights_and_the_scene_shades(bake):
    scene = Scene()
    scene.add("Floor", ground(2), scene.material(1, texture=scene.texture(np.full((2, 2, 3), 188, np.uint8))))
    scene.add("Roof", quad((0.75 + 2, 1, 0), (4, 0, 0), (0, 0, -9)))
    texels, _ = bake("Ci = Cs * diffuse(normalize(N))", scene=scene)
    np.testing.assert_allclose(texels[:, :16, :3] / [1, 0.5, 0.25], 0.503 * 2 * 0.8 / np.pi, rtol=3e-3)
    assert not texels[:, 16:, :3].any() and read_manifest(bake.folder)["anchors"] == [9, 12]


@pytest.mark.parametrize("dome", [None, sphere(20, segments=128, inward=True)])
def test_occlusion_by_a_sphere_far_from_the_origin(bake, dome):
    scene = Scene()
    scene.add("Elsewhere", dome, translation=(0, -1e6, 0))
    scene.add("Floor", ground(2), translation=(50000, 0, 0))
    scene.add("Ball", sphere(0.5, (0, 1, 0), 96), translation=(50000, 0, 0))
    texels, _ = bake("Ci = occlusion(P, N, 64)", scene=scene)
    expected = 0.25 * ((2 * U - 1) ** 2 + (2 * V - 1) ** 2 + 1) ** -1.5
    assert np.abs(texels[..., 0] - expected).max() < 0.04 and abs((texels[..., 0] - expected).mean()) < 0.0015


def test_parts_of_one_node_that_are_far_apart_are_each_shaded_from_nearby(bake):
    scene = Scene()
    floor = scene.add("Floor")
    for half, at in enumerate([(0, 0, 0), (1e7, 1e7, 0)]):
        scene.add("Half", ground(2).but(uvs=(ground(2).uvs + [half, 0]) * [0.5, 1]), parent=floor, translation=at)
        scene.add("Ball", sphere(0.5, (0, 1, 0), 96), translation=at)
    texels, _ = bake("Ci = occlusion(P, N, 64)", scene=scene)
    expected = 0.25 * ((4 * U % 2 - 1) ** 2 + (2 * V - 1) ** 2 + 1) ** -1.5
    assert np.abs(texels[..., 0] - expected).max() < 0.04


def test_padding_spreads_islands(bake):
    scene = Scene()
    scene.add("Tile", ground(2).but(uvs=ground(2).uvs * [0.5, 1] + [3, 0]), parent=scene.add("Floor"))
    texels, _ = bake("Ci = s", "padding = 3", scene)
    assert (texels[:, 16:19] == texels[:, 15:16]).all() and not texels[:, 19:].any()
    np.testing.assert_allclose(texels[:, :16, 0], U[:, :16] + 3, atol=2e-3)


def test_only_a_changed_input_bakes_again(bake, tmp_path):
    Image.new("L", (2, 2), 51).save(tmp_path / "map.png")
    body = 'Ci = texture("map.png") + random()'
    bake(body, arguments=("--threads", 1))
    before = snapshot(bake.folder)
    assert "unchanged" in bake(body, arguments=())[1].stdout
    (bake.folder / "texture-000.png").unlink()
    bake(body, arguments=("--threads", 3, "--force"))
    assert snapshot(bake.folder) == before
    Image.new("L", (2, 2), 102).save(tmp_path / "map.png")
    assert bake(body)[0][..., :3].mean() == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize(
    ("body", "keys", "message"),
    [
        ("Ci = oops", "", "paint.sl:1:39: oops is not declared"),
        ("", "params = {gane = 2}", 'did you mean "gain"'),
        ("", 'params = {gain = "high"}', "the shader takes a float here"),
        ("", "uv_set = 1", "has no TEXCOORD_1"),
        ('Ci = texture("../map.png")', "", "leads outside"),
    ],
)
def test_mistakes_are_named(bake, body, keys, message):
    assert message in bake(body, keys, parameters="float gain = 1;", status=1)[1].stderr


@pytest.mark.parametrize(
    "body, is_needed",
    [
        ("Ci = texture(map)", True),
        ('if (map != "") Ci = environment(map, N)', True),
        ("if (gain > 1) Ci = texture(map)", False),
        ("if (s > 2) Ci = texture(map)", False),
        ("if (s < 2) return; Ci = texture(map)", False),
        ('Ci = environment("raytrace", N)', False),
    ],
)
def test_a_missing_file_is_refused_in_planning_only_if_it_is_sure_to_be_read(bake, kiln, tmp_path, body, is_needed):
    (tmp_path / "k.hdr").touch()
    bake(body, 'params = {map = "K.hdr"}', parameters='string map = ""; float gain = 1;', status=int(is_needed))
    message = kiln("check", "--scene", ".", status=int(is_needed)).stderr
    assert ('params: cannot find "K.hdr"' in message and "letter case" in message) == is_needed
