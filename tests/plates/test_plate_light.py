"""A plate's layers against closed forms."""

import subprocess

import numpy as np
import pytest
from gltf_builder import Scene, quad
from numpy.testing import assert_allclose

ALBEDO = np.array([0.6, 0.4, 0.2])
STEP = 1 / 256  # RGB9E5 rounds every channel by up to 1/512 of the largest, and a red floor's blue is a third of that
ABOVE = "camera = { at = [0, 10, 0], up = [0, 0, -1], fov = 30 }\n"
FLOOR = '[[object]]\nname = "floor"\nmesh = "floor"\nscale = 100\n'
SUN = 'sun = { model = "authored", toward = [-1, 1, 0], irradiance = 3, color = [1, 0.9, 0.8] }\n'
SUNLIT = ALBEDO * 3 * np.array([1, 0.9, 0.8]) * np.cos(np.pi / 4) / np.pi
WHITE_SKY = 'sky = { kind = "room", room = { floor = [1, 1, 1], wall = [1, 1, 1], ceiling = [1, 1, 1] } }\n'
BOX = '[[object]]\nname = "box"\nmesh = "cube"\nat = [-1, 0.5, 0]\npick = 40\n'


def assert_light(found, expected):
    expected = np.broadcast_to(expected, np.shape(found))
    assert np.all(np.abs(found - expected) <= STEP * expected.max(axis=-1, keepdims=True) + 1e-7), (found, expected)


def test_sun_and_transfer_on_a_floor_and_in_a_shadow(any_studio):
    plate = any_studio.bake(ABOVE + SUN + FLOOR + BOX)
    color, sun, transfer = (plate.light(layer) for layer in ("color", "sun", "transfer"))
    lit, shadowed = plate.at((2, 0, 2)), plate.at((0, 0, 0))
    assert_light(sun[lit], SUNLIT)
    assert_light(transfer[lit], SUNLIT)
    assert np.all(sun[shadowed] == 0)
    assert np.all(transfer[shadowed] == transfer[lit])
    assert np.all(sun <= color) and np.all(sun <= transfer)


def test_a_floor_under_an_even_sky_reflects_its_albedo_beside_the_sun(any_studio):
    plate = any_studio.bake(ABOVE + SUN + WHITE_SKY + FLOOR, min_samples=64, max_samples=64)
    assert_allclose(plate.light().mean(axis=(0, 1)), ALBEDO + SUNLIT, rtol=0.005)
    assert_light(plate.light("sun"), SUNLIT)


def test_every_anchor_has_its_own_sun_and_never_more_sun_than_colour(any_studio):
    shiny = "[materials.shiny]\nbase = [0.1, 0.7, 0.3]\nroughness = 0.2\nclearcoat = 1\n"
    light = 'sun = { model = "daylight", hour = 1, radius = 5 }\nsky.kind = "analytic"\n'
    scene = ABOVE + light + FLOOR + BOX + 'material = "shiny"\nrotate = [20, 30, 0]\n'
    plate = any_studio.bake(scene, library=shiny, anchors=[7, 12, 17, 23], min_samples=16, max_samples=16)
    for anchor, sun in enumerate(plate.manifest["suns"]):
        expected = ALBEDO * sun["color"] * sun["intensity"] * max(sun["direction"][1], 0) / np.pi
        assert_allclose(plate.light("transfer", anchor)[:4].mean(axis=(0, 1)), expected, rtol=0.01, atol=1e-4)
        assert np.all(
            plate.light("sun", anchor) <= np.minimum(plate.light("color", anchor), plate.light("transfer", anchor))
        )
    assert plate.manifest["suns"][3]["intensity"] == 0


def test_depth_normal_and_id_match_the_geometry(any_studio):
    camera = "camera = { at = [2, 3, 5], look_at = [-1, 0.5, 0], fov = 50, shift = [0.1, 0.2] }\n"
    plate = any_studio.bake(camera + FLOOR.replace("100", "8") + BOX, size=[48, 40], overscan=0.3, scale=1.5)
    origin, rays = np.array([2, 3, 5]), plate.rays
    to_floor = np.where(rays[..., 1] < 0, -3 / rays[..., 1], np.inf)
    to_floor[np.abs(origin + rays * to_floor[..., None]).max(axis=-1) > 4] = np.inf
    slabs = np.array([((-1.5, 0, -0.5) - origin) / rays, ((-0.5, 1, 0.5) - origin) / rays])
    enter = slabs.min(axis=0)
    to_box = np.where(enter.max(axis=-1) < slabs.max(axis=0).min(axis=-1), enter.max(axis=-1), np.inf)
    ids = np.select([to_box < to_floor, to_floor < np.inf], [40, 1])

    assert set(ids.ravel()) == {0, 1, 40}
    assert np.array_equal(plate.ids, ids)
    assert_allclose(plate.depth, np.where(ids > 0, np.minimum(to_box, to_floor), 0), rtol=5e-5)
    normals = np.where(ids[..., None] == 40, np.eye(3)[enter.argmax(axis=-1)], (0, 1, 0))
    assert_allclose(plate.normals[ids > 0], normals[ids > 0], atol=1e-4)
    assert np.all(plate.texels("normal.bin", "<u4")[ids == 0] == 0)
    manifest = plate.manifest
    assert manifest["depth_near"] == pytest.approx(0.999 * np.minimum(to_box, to_floor).min(), rel=1e-5)
    assert_allclose(manifest["bounds"]["min"], plate.points[ids > 0].min(axis=0), atol=1e-3)
    assert_allclose(manifest["bounds"]["max"], plate.points[ids > 0].max(axis=0), atol=1e-3)


def test_a_deep_view_stores_its_depth_as_floats(studio):
    plate = studio.bake("camera = { at = [0, 0.1, 0], look_at = [0, 0.1, -1], fov = 90 }\n" + FLOOR, size=[16, 128])
    assert plate.manifest["layers"]["depth"] == "r32f"
    assert_allclose(plate.depth[64:], -0.1 / plate.rays[64:, :, 1], rtol=1e-5)
    assert np.all(plate.depth[:64] == 0)
    assert "plate main: 16x128, 24576 bytes per anchor, 20480 shared, baked" in studio.last.stdout


def test_a_long_lens_finds_no_cracks(any_studio):
    """A texel spans 9 microradians, and half a million rays cross 7,200 triangles that hide a white sky."""
    scene = Scene()
    scene.add("wall", quad((0, 0, 0), (0.6, 0.07, 0.1), (-0.07, 0.6, 0), cuts=60), scene.lambert(0))
    scene.write(any_studio.folder / "wall.glb")
    camera = "camera = { at = [48, 36, 148.324], fov = 0.13 }\n"
    wall = '[[object]]\nname = "wall"\nmesh = "wall"\n'
    plate = any_studio.bake(
        camera + WHITE_SKY + wall, meshes='wall.file = "wall.glb"', size=[256, 256], max_samples=7, min_samples=7
    )
    assert np.all(plate.ids == 1)
    assert plate.light().max() == 0
    assert_allclose(plate.depth, 160, atol=0.2)


def test_a_point_light_falls_off_and_fades_at_its_range(any_studio):
    light = "light = [{ name = 'l', position = [0, 2, 0], intensity = 5, range = 3, color = [1, 1, 2] }]\n"
    plate = any_studio.bake(ABOVE + light + FLOOR, min_samples=16, max_samples=16)
    distance = np.linalg.norm(plate.points - (0, 2, 0), axis=-1, keepdims=True)
    irradiance = 5 * np.array([1, 1, 2]) * np.clip(1 - (distance / 3) ** 4, 0, 1) ** 2 * 2 / distance**3
    assert_allclose(plate.light(), ALBEDO * irradiance / np.pi, rtol=0.01, atol=1e-3)
    assert plate.light("sun").max() == 0


def test_a_view_far_from_the_bulk_of_the_scene_keeps_its_light(studio):
    camera = "camera = { at = [1e6, 10, 0], look_at = [1e6, 0, 0], up = [0, 0, -1], fov = 30 }\n"
    light = "light = [{ name = 'l', position = [1000000.03, 2, 0], intensity = 5, range = 1000 }]\n"
    bulk = "".join(f'[[object]]\nname = "b{x}"\nmesh = "cube"\nat = [{x}, 0, 0]\n' for x in (-1, 1))
    plate = studio.bake(camera + light + FLOOR + "at = [1e6, 0, 0]\n" + bulk, min_samples=16, max_samples=16)
    distance = np.linalg.norm(plate.points - (1000000.03, 2, 0), axis=-1, keepdims=True)
    assert_allclose(plate.light(), ALBEDO * 5 * 2 / distance**3 / np.pi, rtol=0.01, atol=1e-3)


def test_an_emitter_is_seen_and_lights_like_a_point_of_its_intensity(studio):
    emitter = "emitter = [{ name = 'e', position = [0, 3, 0], radius = 0.4, intensity = 2 }]\n"
    plate = studio.bake(ABOVE + emitter + FLOOR, min_samples=64, max_samples=64)
    assert_light(plate.light()[15, 15], np.full(3, 2 / (np.pi * 0.16)))
    assert plate.ids[15, 15] == 0 and plate.depth[15, 15] < 7
    distance = np.linalg.norm(plate.points[:8] - (0, 3, 0), axis=-1, keepdims=True)
    expected = ALBEDO * 2 * 3 / distance**3 / np.pi
    assert_allclose(plate.light()[:8].mean(axis=(0, 1)), expected.mean(axis=(0, 1)), rtol=0.025)  # its facets lose 1.4%


@pytest.mark.parametrize("passes", [False, True])
def test_glass_casts_a_shadow_unless_shadows_are_transmissive(studio, passes):
    glass = "[materials.glass]\nbase = [1, 0.5, 0.25]\ntransmission = 1\nior = 1\n"
    pane = '[[object]]\nname = "pane"\nmesh = "cube"\nmaterial = "glass"\nat = [-4, 4, 0]\nscale = [2, 0.1, 2]\n'
    trace = f"trace.transmissive_shadows = {str(passes).lower()}\n"
    plate = studio.bake(ABOVE + SUN + trace + FLOOR + pane + "two_sided = true\n", library=glass)
    assert_allclose(plate.light("sun")[16, 16], SUNLIT * [1, 0.5, 0.25] * passes, rtol=0.03)


def test_the_camera_sees_the_analytic_skys_sun_and_a_panorama_the_right_way_round(studio):
    camera = "camera = { at = [0, 0, 0], look_at = [-1, 1, 0], fov = 1 }\n"
    plate = studio.bake(camera + SUN + 'sky.kind = "analytic"\n', size=[64, 64])
    texel = (2 * np.tan(np.radians(0.5)) / 64) ** 2
    disc = plate.light() - plate.light()[0, 0]
    assert_allclose(disc.sum(axis=(0, 1)) * texel, [3, 2.7, 2.4], rtol=0.01)
    assert plate.manifest["depth_near"] == 0.05 and plate.manifest["bounds"]["max"] == [0, 0, 0]

    lamp = "{ az = 90, width = 20, height = 20, power = 7 }"
    sky = f'sky = {{ kind = "room", rotation_deg = 90, intensity = 2, room = {{ lights = [{lamp}] }} }}\n'
    assert_light(studio.bake("camera.fov = 1\n" + sky).light(), np.full(3, 15))


def test_clamp_indirect_dims_bounces_and_spares_direct_light(studio):
    scene = ABOVE + SUN + "trace.clamp_indirect = 0.001\n" + FLOOR + BOX.replace("-1,", "1,")
    clamped = studio.bake(scene, min_samples=32, max_samples=32)
    bounce = (clamped.light() - clamped.light("sun")).mean()
    assert_light(clamped.light()[0, 0], SUNLIT + (clamped.light() - clamped.light("sun"))[0, 0])
    free = studio.bake(scene, min_samples=32, max_samples=32, clamp_indirect=0)
    assert (free.light() - free.light("sun")).mean() > 20 * bounce > 0


def test_filter_glossy_finds_the_sun_in_a_mirror_after_a_diffuse_bounce(studio):
    """A sun of no size reaches the floor by way of a sharp mirror almost never, and by way of a blurred one often."""
    mirror = "[materials.mirror]\nbase = [1, 1, 1]\nmetalness = 1\nroughness = 0\n"
    wall = '[[object]]\nname = "wall"\nmesh = "card"\nmaterial = "mirror"\n'
    wall += "at = [3, 0, 0]\nrotate = [0, -90, 0]\nscale = 60\n"
    bounces = []
    for least in (0, 0.5):
        plate = studio.bake(
            ABOVE + SUN + FLOOR + wall, library=mirror, filter_glossy=least, min_samples=64, max_samples=64
        )
        bounces.append(np.median((plate.light() - plate.light("sun"))[..., 0]))
    assert bounces[1] - bounces[0] > 0.5 * SUNLIT[0]


def test_sampling_stops_where_it_is_clean_and_goes_on_at_edges(studio):
    scene = ABOVE + SUN + FLOOR + BOX + 'material = "black"\n'
    plate = studio.bake(scene, size=[64, 64], min_samples=16, max_samples=100, growth=1.5)
    record = plate.manifest["samples"][0]
    counts, running = np.array(record["color"]["rounds"]).T
    assert list(counts) == [8, 16, 24, 36, 54, 81, 100]
    assert running[0] == 64 * 64 and 0 < running[-1] <= running[1] < 0.1 * 64 * 64
    assert record["color"]["mean"] == pytest.approx((np.diff(counts) @ running[:-1]) / 64**2 + 8)
    assert record["color"]["max"] == 100 and record["sun"] == record["transfer"] == record["color"]

    even = studio.bake(ABOVE + SUN + FLOOR, min_samples=16, max_samples=1024).manifest["samples"][0]["color"]
    assert even == {"mean": 16, "max": 16, "rounds": [[8, 1024], [16, 0]]}


def test_the_threshold_bounds_the_noise(studio):
    scene = ABOVE + WHITE_SKY + FLOOR + BOX + "scale = [1, 3, 3]\n"
    keys = {"min_samples": 16, "max_samples": 4096, "threshold": 0.02, "size": [24, 24]}
    first, second = (studio.bake(scene, seed=seed, **keys).light().sum(axis=-1) for seed in (1, 2))
    assert 0 < np.sqrt(np.mean((first - second) ** 2 / (first + second))) < 0.02
    assert studio.plate.manifest["samples"][0]["color"]["rounds"][-1][1] == 0


def test_denoising_cleans_all_but_the_direct_sun(studio):
    scene = ABOVE + SUN + WHITE_SKY + FLOOR + BOX + "scale = [1, 3, 3]\n"
    studio.write(scene, denoise=True)
    check = studio.kiln.path, "check", "--scene", "."
    if "has no denoiser" in (
        message := subprocess.run(check, cwd=studio.folder, capture_output=True, text=True).stderr
    ):
        assert "plates.denoise" in message and "scripts/denoiser" in message
        pytest.skip("built without Open Image Denoise")

    def rest(**keys):
        plate = studio.bake(scene, size=[48, 48], **keys)
        assert np.all(plate.light("sun") <= plate.light())
        return plate.light() - plate.light("sun"), plate.light("sun")

    truth, _ = rest(min_samples=128, max_samples=128)
    (noisy, sun), (clean, same_sun) = rest(), rest(denoise=True)
    assert np.mean((clean - truth) ** 2) < np.mean((noisy - truth) ** 2) / 4
    assert clean.mean() == pytest.approx(truth.mean(), rel=0.02)
    assert_light(same_sun, sun)

    tall = studio.bake(ABOVE + SUN + WHITE_SKY + FLOOR, size=[16, 1300], denoise=True, layers=["color", "depth"])
    rows = tall.light()[32:-32].mean(axis=(1, 2))  # more than one band
    assert_allclose(rows, np.mean(ALBEDO + SUNLIT), rtol=0.02)
