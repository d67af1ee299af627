"""Recipes whose light has a closed form, baked by the command on both devices."""

import numpy as np
import pytest
from artifacts import AXES, read_probes
from gltf_builder import Scene, ground, quad, turn, write_hdr
from numpy.testing import assert_allclose

UP, DOWN = 2, 3
NIGHT, NOON = 0, 1
TILE = 256  # so wide that a probe 1 m away sees an endless plane, within 1e-4
WHITE_SKY = """
sky.kind = "room"
sky.room = { floor = [1, 1, 1], wall = [1, 1, 1], ceiling = [1, 1, 1] }
"""
NO_SKY = "sky.shade = { 0 = [0, 0, 0], 12 = [0, 0, 0] }\n"
LIBRARY = 'materials = "library.toml"\n'


def sun(irradiance, toward=(0, 1, 0)):
    return f'sun = {{ model = "fixed", toward = {list(toward)}, color = [1, 1, 1], irradiance = {irradiance} }}\n'


def sky_then_sun(toward=(0.6, 0.8, 0)):
    """A unit sky alone at night, and a unit sun alone at noon."""
    return sun(1, toward) + WHITE_SKY + "sky.shade.12 = [0, 0, 0]\n"


DARK = sun(0) + NO_SKY


@pytest.fixture
def bake(kiln, device, tmp_path):
    """Bakes a row of probes along X, one above the middle of each tile, at midnight and noon."""

    def run(scene, recipe, probes=1, samples=64):
        scene.write(tmp_path / "scene.glb")
        (tmp_path / "bake.toml").write_text(
            f'scene = "scene.glb"\napp = "test"\nanchors = [0, 12]\nsamples = {samples}\n{recipe}\n'
            f'[[volumes]]\nname = "row"\nmin = [0, 0, 0]\nmax = [{TILE * (probes - 1)}, 0, 0]\nspacing = {TILE}\n'
        )
        kiln("bake", "--scene", tmp_path, "--out", "tmp/out", "--device", device, "--force")
        baked = read_probes(tmp_path / "tmp/out")
        assert not baked.offsets.any()
        return baked

    return run


def tile(index, y=-1):
    return ground(TILE, y).moved((TILE * index, 0, 0))


def speck():
    """Something to bake, too small and far to matter."""
    scene = Scene()
    scene.add("Speck", ground(0.01, -100), scene.lambert(0))
    return scene


def square_irradiance(side, distance):
    """Under the middle of a square of radiance 1."""
    half = side / 2 / np.hypot(side / 2, distance)
    return 4 * half * np.arctan(half)


def test_a_small_bright_disc_in_a_turned_panorama(bake, tmp_path):
    rows = 256
    down, around = np.meshgrid(*((np.arange(n) + 0.5) * np.pi / rows for n in (rows, 2 * rows)), indexing="ij")
    directions = np.stack([-np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)], axis=-1)
    disc = directions @ np.array([0.48, 0.6, -0.64]) > np.cos(np.radians(1))
    radiance = write_hdr(tmp_path / "sky.hdr", disc[..., None] * np.array([4096, 2048, 1024]))
    turned = directions[..., ::-1] * [1, 1, -1]  # -Z goes to -X
    cosines = np.maximum(turned @ AXES.T, 0)
    expected = np.einsum("rcl,rck,rc->lk", cosines, radiance, np.sin(down) * (np.pi / rows) ** 2)

    probes = bake(speck(), sun(0) + 'sky = { kind = "hdr", path = "sky.hdr", rotation_deg = 90 }', samples=16)
    assert_allclose(probes.lobes[NOON, 0], expected, rtol=0.01, atol=1e-4)


@pytest.mark.parametrize("as_emitter", [False, True])
def test_a_square_light_mirrored_or_not(bake, as_emitter):
    scene = Scene()
    material = scene.lambert(0.5) if as_emitter else scene.emissive(1)
    square = scene.mesh((ground(1, 1), material))
    for index, scale in enumerate([(1, 1, 1), (-1, 1, 1)]):
        scene.add("Lamp", mesh=square, translation=(TILE * index, 0, 0), scale=scale)
    emitter = 'emitter = [{ node = "Lamp", color = [1, 1, 1], intensity = 1 }]' if as_emitter else ""
    probes = bake(scene, DARK + emitter, probes=2)
    assert square_irradiance(1, 1) == pytest.approx(0.752, abs=5e-4)
    assert_allclose(probes.lobes[NOON, :, UP], square_irradiance(1, 1), rtol=0.01)


def test_a_sphere_emitter_follows_its_scales(bake):
    sphere = "emitter = [{ position = [0, 2, 0], radius = 0.05, color = [1, 0.5, 0], intensity = 8, scales = [0, 3] }]"
    lobes = bake(speck(), DARK + sphere).lobes[:, 0, UP]
    faceted = 0.9886  # seen from a pole, the outline is a 24-gon: 24 sin(15 degrees) / 2 pi
    assert_allclose(lobes, np.outer([0, 3], [1, 0.5, 0]) * 8 / 2**2 * faceted, rtol=0.01)


@pytest.mark.parametrize("library", ["", LIBRARY], ids=["gltf", "library"])
def test_a_checker_mask_passes_half_of_sky_and_sun(bake, tmp_path, library):
    (tmp_path / "library.toml").write_text(
        "[materials]\nmask = { base = [0, 0, 0], specular = 0 }\nfloor = { specular = 0 }"
    )
    scene, roof = Scene(), tile(0, 1)
    scene.add("Mask", roof.but(uvs=roof.uvs * 2048), scene.masked([[1, 0], [0, 1]], name="mask"))
    scene.add("Floor", tile(0), scene.lambert(0.5, "floor"))
    lobes = bake(scene, library + sky_then_sun(), samples=512).lobes[:, 0]
    assert_allclose(lobes[NIGHT, UP], np.pi / 2, rtol=0.02)
    assert_allclose(lobes[NOON, DOWN], 0.5 * 0.8 / 2, rtol=0.02)


@pytest.mark.parametrize("library", ["", LIBRARY], ids=["gltf", "library"])
def test_two_tinted_panes_pass_sky_and_sun(bake, tmp_path, library):
    (tmp_path / "library.toml").write_text(
        "[materials]\npane = { base = [1, 0.5, 0.25], transmission = 1, ior = 1 }\nfloor = { specular = 0 }"
    )
    scene = Scene()
    glass = scene.glass((1, 0.5, 0.25), "pane", ior=1)
    for height in (1, 1.25):
        scene.add("Pane", tile(0, height), glass)
    scene.add("Floor", tile(0), scene.lambert(0.5, "floor"))
    passed = np.array([1, 0.5, 0.25] if library else [1, 0.25, 0.0625])
    lobes = bake(scene, library + sky_then_sun()).lobes[:, 0]
    assert_allclose(lobes[NIGHT, UP], np.pi * passed, rtol=0.01)
    assert_allclose(lobes[NOON, DOWN], 0.5 * 0.8 * passed, rtol=0.01)


def test_the_emitter_layer_rescales_emitters_alone(bake):
    scene = Scene()
    scene.add("Lamp", ground(1, 1))
    scene.add("Floor", tile(0), scene.lambert(0.5))
    scene.add("Sign", quad((2, 0, 0), (0, 0, 1), (0, 1, 0)), scene.emissive((0, 0, 1)))

    def with_lamp(scale, layer):
        lamp = f'{{ node = "Lamp", color = [1, 0.5, 0], intensity = 2, scales = [{scale}, {scale}], preset = "matte" }}'
        return bake(scene, f"{sky_then_sun()}emitter = [{lamp}]\n{layer}", samples=256)

    bright = with_lamp(4, "seed = 1")
    whole, bounced = (with_lamp(0.5, f"emitter_layer.direct = {direct}") for direct in ("true", "false"))
    assert_allclose(whole.lobes + (4 - 0.5) * whole.emitter_lobes, bright.lobes, rtol=0.02, atol=0.01)
    assert_allclose(whole.emitter_lobes[0, UP], np.array([2, 1, 0]) * square_irradiance(1, 1), rtol=0.01)
    assert not whole.emitter_lobes[..., 2].any()
    assert not bounced.emitter_lobes[0, UP].any()
    assert_allclose(bounced.emitter_lobes[0, DOWN], whole.emitter_lobes[0, DOWN], rtol=0.02)
    assert_allclose(bounced.lobes, whole.lobes, rtol=0.02, atol=0.01)


def test_library_materials_in_a_furnace(bake, tmp_path):
    keeping = [
        "specular = 0",
        "roughness = 0.3",
        "metalness = 1, roughness = 1",
        "metalness = 1, roughness = 0.5",
        "clearcoat = 1",
        "transmission = 1",
        "transmission = 0.5, dispersion = 1",
    ]
    losing = [
        "sheen = 1",
        "thin_film = 400, thin_film_amount = 1, metalness = 1",
        "fresnel_power = 1",
        "subsurface = 1",
    ]
    scene, entries = Scene(), ["[materials]"]
    for index, keys in enumerate(keeping + losing):
        scene.add("Floor", tile(index), scene.material(0, f"m{index}.001"))
        entries.append(f"m{index} = {{ base = [1, 1, 1], {keys} }}")
    (tmp_path / "library.toml").write_text("\n".join(entries))
    albedo = bake(scene, LIBRARY + sun(0) + WHITE_SKY, len(entries) - 1, 512).lobes[NOON, :, DOWN] / np.pi
    albedo[len(keeping) - 1] = albedo[len(keeping) - 1].mean()  # a dispersed path carries one random channel
    assert_allclose(albedo[: len(keeping)], 1, rtol=0.02)
    assert albedo.max() < 1.02


def test_textures_vertex_colours_and_normal_maps(bake):
    scene, tint = Scene(), np.array([1, 0.5, 0.25])
    scene.add("Textured", tile(0), scene.lambert(0.5, texture=scene.texture([[[255, 128, 0]]])))
    scene.add("Painted", tile(1).but(colors=np.tile(tint, (4, 1))), scene.lambert(0.5))
    tilts = [(150, 128, 253), (128, 150, 253)]  # toward +u, which is +X; and toward -v, which is -Z
    for index, tilt in enumerate(tilts):
        scene.add("Bumped", tile(2 + index), scene.lambert(0.5, normalTexture={"index": scene.texture([[tilt]])}))
    toward = np.array([0.48, 0.6, 0.64])
    lobes = bake(scene, sky_then_sun(toward.tolist()), probes=4).lobes[:, :, DOWN]

    albedos = 0.5 * np.array([[1, ((128 / 255 + 0.055) / 1.055) ** 2.4, 0], tint])
    assert_allclose(lobes[NIGHT, :2], np.pi * albedos, rtol=0.01, atol=np.pi * 1e-4)
    assert_allclose(lobes[NOON, :2], toward[1] * albedos, rtol=0.01, atol=1e-4)
    normals = (np.array(tilts) / 127.5 - 1)[:, [0, 2, 1]] * [1, 1, -1]
    cosines = normals @ toward / np.linalg.norm(normals, axis=1)
    # Tilted by 10 degrees, a normal faces away from 0.8% of the views.
    assert_allclose(lobes[NOON, 2:, 0], 0.5 * cosines, rtol=0.02)


def test_instances_and_poses_shine_where_they_are_placed(bake):
    scene = Scene()
    lamp = scene.add("Lamp", ground(1), scene.emissive(1))
    scene.instance(
        lamp,
        translation=[(0, 1, 0), (TILE, 2, 0), (2 * TILE + 1, 0, 0)],
        rotation=[turn((0, 1, 0), 30), turn((1, 0, 0), 180), turn((0, 0, 1), 90)],
        scale=[(1, 1, 1), (3, 1, 3), (2, 1, 2)],
    )
    scene.add("Posed", quad((0, 0, 1), (1, 0, 0), (0, 1, 0)), scene.emissive(1))
    pose = f'pose = [{{ node = "Posed", yaw = {np.pi / 2}, scale = [1, 1, 2], translation = [{3 * TILE}, 0, 0] }}]'
    lobes = bake(scene, DARK + pose, probes=4).lobes[NOON, :, :, 0]
    expected = [square_irradiance(*square) for square in [(1, 1), (3, 2), (2, 1), (1, 2)]]
    assert_allclose(lobes[range(4), [UP, UP, 0, 0]], expected, rtol=0.01)


@pytest.mark.parametrize("kind", ["point", "spot"])
def test_a_gltf_lamp_fades_toward_its_range(bake, kind):
    scene, heights = Scene(), np.array([1, 3, 3.75, 4.5])
    for index, height in enumerate(heights):
        scene.add("Floor", tile(index), scene.lambert(0))
        place = {"translation": (index * TILE, height, 0), "rotation": turn((1, 0, 0), -90)}
        scene.light("Lamp", kind, 16, {"range": 4}, **place)
    lobes = bake(scene, DARK, probes=4, samples=256).lobes[NOON]
    assert_allclose(lobes[:, UP, 0], 16 * np.maximum(1 - (heights / 4) ** 4, 0) / heights**2, rtol=0.01)


def test_gltf_lamps(bake):
    scene, downward = Scene(), turn((1, 0, 0), -90)
    for index in range(3):
        scene.add("Floor", tile(index), scene.lambert(0.5))
    narrow = {"spot": {"innerConeAngle": 0.19, "outerConeAngle": 0.2}}
    scene.light("Point", "point", 16, {"color": [1, 0, 0]}, translation=(0, 2, 0))
    scene.light("Spot", "spot", 16, {"color": [1, 0, 0], **narrow}, translation=(TILE, 2, 0), rotation=downward)
    scene.light("Away", "spot", 16, {"color": [1, 0, 0], **narrow}, translation=(2 * TILE, 2, 0))
    scene.light("Sun", "directional", 6, {"color": [0, 0, 1]}, rotation=turn((1, 0, 0), -30))
    lobes = bake(scene, DARK + "light_scale = 0.5", probes=3, samples=256).lobes[NOON]

    def bounce(cone):
        """Of a lamp 3 m above the floor, at a probe 1 m above it."""
        radius, step = np.linspace(0, 3 * np.tan(cone), 100_000, retstep=True)
        radiance = 0.5 / np.pi * 8 * 3 / (9 + radius**2) ** 1.5
        return (radiance / (1 + radius**2) ** 2 * 2 * np.pi * radius).sum() * step

    assert_allclose(lobes[:, UP, 0], [8 / 2**2, 8 / 2**2, 0], rtol=0.01, atol=1e-3)
    assert_allclose(lobes[:2, DOWN, 0], [bounce(1.5), bounce(0.195)], rtol=0.02)
    assert_allclose(lobes[:, DOWN, 2], 0.5 * 3 * np.sin(np.radians(30)), rtol=0.01)
