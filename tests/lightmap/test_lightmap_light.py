"""What lightmaps read after bilinear filtering, against closed forms."""

import numpy as np
import pytest
from captures import even_sky
from gltf_builder import Scene, box, box_faces, ground, merge, quad, sheet, turn, write_hdr
from lightmap_files import bilinear, local_matrix, unit

DARK = even_sky(0)


def sun(toward):
    """Of irradiance 1, in a black sky."""
    return DARK.replace("[0, 1, 0]", str(toward.tolist())).replace("irradiance = 0", "irradiance = 1")


def floor_points(xs, zs, y=0):
    x, z = np.meshgrid(xs, zs)
    return np.stack([x.ravel(), np.full(x.size, y), z.ravel()], axis=-1)


def ring(half, count=41):
    """Points around a square on the floor, corners included."""
    along = np.linspace(-half, half, count)
    return np.concatenate([floor_points(along, [-half, half]), floor_points([-half, half], along)])


def under_rectangle(points, low, high, height):
    """The irradiance on a floor from a parallel rectangle of radiance 1, summed over its four corners."""

    def corner(x, z):
        a, b = np.hypot(x, height), np.hypot(z, height)
        return (x / a * np.arctan(z / a) + z / b * np.arctan(x / b)) / 2

    x, z = (np.array([low[i], high[i]])[:, None] - points[:, 2 * i] for i in (0, 1))
    return corner(x[1], z[1]) - corner(x[0], z[1]) - corner(x[1], z[0]) + corner(x[0], z[0])


def test_an_open_quad_under_a_sky_of_one_reads_pi_in_every_texel(bake, device):
    scene = Scene()
    scene.add("Quad", quad((0, 0, 0), (3, 0, 1), (0, 2, 0)), scene.lambert())
    made = bake(scene, "size = 32", None, "--device", device)
    np.testing.assert_allclose(made.irradiance[..., :3], np.pi, rtol=1e-3)
    assert (made.irradiance[..., 3] == 1).all()


def cube_sphere(cuts):
    """Six separate sheets."""
    for face in box_faces((-1, -1, -1), (1, 1, 1)):
        a, b, c, _ = face.positions
        steps = np.tan(np.linspace(-np.pi / 4, np.pi / 4, cuts + 1)) / 2 + 0.5
        points = unit(a + steps[None, :, None] * (b - a) + steps[:, None, None] * (c - a))
        yield sheet(points, points)


@pytest.mark.parametrize("own_uvs", [False, True])
def test_a_sphere_in_six_charts_reads_the_cosine_and_agrees_across_the_cuts(bake, device, own_uvs):
    toward = unit(np.array([0.5, 0.7, 0.3]))
    scene = Scene()
    for i, part in enumerate(cube_sphere(12)):
        scene.add(f"Part{i}", part.but(uvs1=part.uvs if own_uvs else None), scene.lambert(0))
    made = bake(scene, "size = 96\ndirect_sun = true", sun(toward), "--device", device, samples=32)

    readings = {}
    for surface in made.surfaces:
        for share in (0.5, 0.8):
            points, texels = (
                (share * corners + (1 - share) * np.roll(corners, 1, axis=1)).reshape(-1, corners.shape[-1])
                for corners in (surface.points, surface.texels)
            )
            light = bilinear(made.irradiance[0, 0], texels)[:, 1]
            cosine = unit(points) @ toward
            # Filtering rounds the kink at the terminator, and a texel beyond a chart's edge stands for the edge. Each
            # shifts a reading by a part of the angle that a texel spans.
            errors, texel = abs(light - cosine.clip(0)), 1 / made.manifest["texels_per_metre"]
            np.testing.assert_array_less(errors, np.where(abs(cosine) < 2 * texel, texel / 3, texel / 4))
            assert errors.mean() < 0.002
            for point, value in zip(points.round(5) + 0.0, light, strict=True):
                readings.setdefault(tuple(point), {})[surface.name] = value
    across = np.array([list(sides.values()) for sides in readings.values() if len(sides) == 2])
    assert len(across) == 12 * 12
    # Within 1% of the reading, or at the terminator, where that is zero, within 0.2% of the sun.
    np.testing.assert_array_less(np.ptp(across, axis=1), 0.01 * np.maximum(across.min(1), 0.2))


def add_panel(scene):
    scene.add("Panel", quad((0.8, 3, -0.6), (2, 0, 0), (0, 0, 2)), scene.emissive(5))
    return lambda points: 5 * under_rectangle(points, (-0.2, -1.6), (1.8, 0.4), 3)


def test_nine_separate_quads_equal_one_large_quad_when_denoised(bake):
    keys = 'texels_per_metre = 15\nexclude = ["Panel"]\ndenoise = true'
    whole, tiled = Scene(), Scene()
    whole.add("Floor", ground(3), whole.lambert(0))
    expected = add_panel(whole)
    add_panel(tiled)
    centres = floor_points([-1, 0, 1], [-1, 0, 1])
    for i, centre in enumerate(centres):
        tiled.add(f"Tile{i}", ground(1), tiled.lambert(0), translation=centre, rotation=turn((0, 1, 0), 90 * i))
    one, nine = bake(whole, keys, DARK, samples=1024), bake(tiled, keys, DARK, samples=1024)

    readings = {}
    for i, centre in enumerate(centres):
        points = centre + floor_points(np.linspace(-0.5, 0.5, 21), np.linspace(-0.5, 0.5, 21))
        light = nine.light(f"Tile{i}", points)
        np.testing.assert_allclose(light, one.light("Floor", points), rtol=0.02)
        np.testing.assert_allclose(light, expected(points), rtol=0.02)
        for point, value in zip(points.round(5) + 0.0, light, strict=True):
            readings.setdefault(tuple(point), []).append(value)
    assert max(np.ptp(values) / values[0] for values in readings.values()) < 0.002


def test_denoising_removes_most_noise_and_no_light(bake):
    scene = Scene()
    scene.add("Floor", ground(3), scene.lambert(0))
    scene.add("Roof", quad((0, 1, 0), (2, 0, 0), (0, 0, 2)), scene.lambert(0))
    points = floor_points(np.linspace(-1.4, 1.4, 40), np.linspace(-1.4, 1.4, 40))
    expected = np.pi - under_rectangle(points, (-1, -1), (1, 1), 1)
    noisy, smooth = (
        bake(scene, f'size = 96\nnodes = ["Floor"]\ndenoise = {on}').light("Floor", points) - expected
        for on in ("false", "true")
    )
    assert smooth.std() < noisy.std() / 3
    assert abs(smooth.mean()) < 0.005 * expected.mean()  # the widest blur lifts this bowl of light by 0.25%


HALF, HEIGHT = 0.53, 1.0


def inward(low=0.0):
    return box_faces((-HALF, low, -HALF), (HALF, HEIGHT, HALF), inward=True)


def without_bottom(faces):
    return merge(faces[:3] + faces[4:])


def shell(thickness):
    outer = HALF + thickness
    return without_bottom(box_faces((-outer, 0, -outer), (outer, HEIGHT + thickness, outer)))


LIT_BOXES = {
    "sheets": (inward(), 0),
    "sunken sheets": (inward(-0.2), 0),
    "thin walls": (inward(), 0.04),
    "thick walls": (inward(), 0.4),
}


def add_panel_inside(scene, parent=None):
    scene.add("Panel", quad((0, 0.9, 0), (0.8, 0, 0), (0, 0, 0.8)), scene.emissive(1), parent=parent)
    return lambda points: under_rectangle(points, (-0.4, -0.4), (0.4, 0.4), 0.9)


def add_lit_box(scene, faces, thickness, floor, degrees=17, place=(0.137, 0, -0.071)):
    """A black box with a glowing panel in it, off the texel grid in every way. Returns the check of its lightmap."""
    stance = scene.add("Box", translation=place, rotation=turn((0, 1, 0), degrees))
    scene.add("Inside", without_bottom(faces), scene.lambert(0), parent=stance)
    if thickness:
        scene.add("Outside", shell(thickness), scene.lambert(0), parent=stance)
    scene.add("Floor", floor, scene.lambert(0))
    expected, to_world = add_panel_inside(scene, stance), local_matrix(scene.node(stance))[:3, :3].T

    def check(made):
        for gap in (0.003, 0.03, 0.1):
            assert made.light("Floor", ring(HALF + thickness + gap) @ to_world + place).max() == 0
            # A texel at the rim stands for a point up to a texel away, over which the light changes by a tenth.
            inside = ring(HALF - gap)
            np.testing.assert_allclose(made.light("Floor", inside @ to_world + place), expected(inside), rtol=0.1)

    return check


@pytest.mark.parametrize("walls", LIT_BOXES)
@pytest.mark.parametrize("cuts", [1, 9])
def test_a_lit_box_leaks_nothing_and_has_no_dark_rim(bake, walls, cuts):
    scene = Scene()
    check = add_lit_box(scene, *LIT_BOXES[walls], ground(4, cuts=cuts))
    made = bake(scene, 'texels_per_metre = 12\nnodes = ["Floor"]', DARK, samples=128)
    check(made)
    assert made["Floor"].areas.sum() == pytest.approx(16)


def test_buried_samples_alone_keep_light_from_under_a_thick_wall(bake, device):
    scene, floor = Scene(), ground(4)
    check = add_lit_box(scene, *LIT_BOXES["thick walls"], floor.but(uvs1=floor.uvs))
    made = bake(scene, 'size = 32\nnodes = ["Floor"]', DARK, "--device", device, samples=256)
    check(made)
    assert len(made["Floor"].points) == 2


@pytest.mark.parametrize("inward_faces", [True, False])
def test_a_lamp_in_a_box_with_its_own_floor_lights_nothing_outside(bake, inward_faces):
    scene = Scene()
    scene.add("Floor", ground(4), scene.lambert(0.8))
    scene.add("Box", box((-HALF, 0, -HALF), (HALF, 1, HALF), inward_faces), scene.lambert(0, doubleSided=True))
    scene.light("Lamp", "point", 1, translation=(0, 0.6, 0))
    made = bake(scene, "texels_per_metre = 12", DARK)
    assert (made.light("Floor", ring(HALF + 0.003)) == 0).all()
    inside = ring(HALF - 0.003)
    direct = 0.6 / np.linalg.norm(inside - (0, 0.6, 0), axis=-1) ** 3
    np.testing.assert_allclose(made.light("Box" if inward_faces else "Floor", inside), direct, rtol=0.15)


def test_floors_that_meet_under_a_thin_wall_are_not_stitched(bake):
    scene = Scene()
    scene.add("Inner", ground(2 * HALF), scene.lambert(0))
    scene.add("Outer", ground(2 * HALF), scene.lambert(0), translation=(2 * HALF, 0, 0))
    scene.add("Walls", without_bottom(inward()), scene.lambert(0))
    expected = add_panel_inside(scene)
    made = bake(scene, 'texels_per_metre = 8\nnodes = ["Inner", "Outer"]', DARK, samples=256)
    seam = floor_points([HALF], np.linspace(-HALF, HALF, 15))
    assert (made.light("Outer", seam) == 0).all()
    np.testing.assert_allclose(made.light("Inner", seam), expected(seam), rtol=0.05)


def add_pierced_room(scene, reach, own_uvs=False, outward=0):
    """A room of single sheets, whose floor passes `reach` metres through its walls. The first `outward` of
    them face the wrong way."""
    floor, walls = (
        ground(2 * (HALF + reach)),
        [face.flipped() if i < outward else face for i, face in enumerate(inward(-1))],
    )
    scene.add("Floor", floor.but(uvs1=floor.uvs if own_uvs else None), scene.lambert(0))
    scene.add("Walls", without_bottom(walls), scene.lambert(0, doubleSided=outward > 0))


@pytest.mark.parametrize("own_uvs", [False, True])
def test_a_surface_pushed_through_a_wall_into_the_dark_has_no_black_rim(bake, own_uvs):
    scene = Scene()
    add_pierced_room(scene, 0.07, own_uvs)
    expected = add_panel_inside(scene)
    made = bake(scene, 'size = 16\nnodes = ["Floor"]\nsplit_at_walls = false', DARK, samples=256)
    np.testing.assert_allclose(made.light("Floor", ring(HALF - 0.003)), expected(ring(HALF - 0.003)), rtol=0.1)


def test_trim_pushed_through_an_outer_wall_brings_no_daylight_in(bake):
    scene = Scene()
    scene.add("Walls", merge(inward()), scene.lambert(0))
    scene.add("Trim", ground(0.1, 0.5).moved((HALF, 0, 0)), scene.lambert(0))
    scene.add("Eave", ground(0.1, 0.55).moved((HALF, 0, 0)).flipped(), scene.lambert(0))
    made = bake(scene, 'texels_per_metre = 10\nnodes = ["Trim"]\nsplit_at_walls = false', samples=64)
    assert made.light("Trim", floor_points([HALF - 0.04, HALF - 0.003], [-0.04, 0, 0.04], 0.5)).max() == 0


def test_a_moulding_that_curves_into_an_outer_wall_brings_no_daylight_in(bake):
    scene = Scene()
    scene.add("Walls", merge(box_faces((-1, 0, -1), (1, 1, 1))), scene.lambert(0))
    profile, normals = np.array([[0.98, 0.4], [1.01, 0.5]]), unit(np.array([[-1, -0.6], [-1, 1.6]]))
    points = np.array([[[x, y, z] for z in (0.3, -0.3)] for x, y in profile])
    moulding = sheet(points, np.array([[[x, y, 0]] * 2 for x, y in normals]))
    scene.add("Moulding", moulding, scene.lambert(0))
    made = bake(scene, 'texels_per_metre = 10\nnodes = ["Moulding"]\nsplit_at_walls = false', samples=256)
    assert made.light("Moulding", floor_points([0.995], [-0.2, 0, 0.2], 0.45)).max() == 0


def test_a_wall_that_is_both_turned_and_divided_is_known_by_its_lit_side(bake):
    scene = Scene()
    add_pierced_room(scene, 0.07, own_uvs=True, outward=1)
    scene.add("Ground", ground(1.5, -0.01), scene.lambert(0))
    expected = add_panel_inside(scene)
    made = bake(scene, 'texels_per_metre = 18\nnodes = ["Floor", "Walls"]', DARK, samples=256)
    assert len(made["Walls"].points) > 10
    np.testing.assert_allclose(made.light("Floor", ring(HALF - 0.003)), expected(ring(HALF - 0.003)), rtol=0.1)


def test_the_hollow_behind_a_panel_does_not_blacken_the_surface_before_it(bake):
    scene = Scene()
    add_pierced_room(scene, 0.07, own_uvs=True)
    lining = box_faces((-0.59, -1, -0.59), (0.59, 1.1, 0.59), inward=True)
    scene.add("Outer walls", merge(lining), scene.lambert(0))
    scene.add("Panels' backs", without_bottom(box_faces((-0.535, -1, -0.535), (0.535, 1.05, 0.535))), scene.lambert(0))
    expected = add_panel_inside(scene)
    made = bake(scene, 'size = 16\nnodes = ["Floor"]', DARK, samples=256)
    rim = floor_points([-HALF + 0.003, HALF - 0.003], np.linspace(-0.4, 0.4, 9))
    np.testing.assert_allclose(made.light("Floor", rim), expected(rim), rtol=0.1)


def test_a_riser_that_runs_on_into_the_hollow_behind_a_panel_has_no_black_trim(bake):
    scene = Scene()
    add_pierced_room(scene, 0.3, own_uvs=True)
    scene.add("Outer walls", merge(box_faces((-0.7, -1, -0.7), (0.7, 1.1, 0.7), inward=True)), scene.lambert(0))
    expected = add_panel_inside(scene)
    made = bake(scene, 'size = 48\nnodes = ["Floor"]', DARK, samples=256)
    np.testing.assert_allclose(made.light("Floor", ring(HALF - 0.003)), expected(ring(HALF - 0.003)), rtol=0.1)


@pytest.mark.parametrize("pieces", [[slice(0, 6)], [slice(0, 3), slice(2, 4), slice(3, 6)]], ids=["whole", "cut"])
@pytest.mark.parametrize("density", [9, 11, 14])
def test_a_rounded_foot_sunk_through_the_floor_brings_no_daylight_in(bake, pieces, density):
    scene = Scene()
    scene.add("Walls", merge(box_faces((-1, 0, -1), (1, 1, 1), inward=True)), scene.lambert(0))
    profile = [(-0.6, 0.25), (-0.35, 0.03), (-0.25, -0.02), (0.25, -0.02), (0.35, 0.03), (0.6, 0.25)]
    points = np.array([[(x, y, z) for z in (-0.2, 0.2)] for x, y in profile])
    normals = unit(points * (1, 0, 0) - (0, 0.7, 0))
    for i, rows in enumerate(pieces):
        scene.add(f"Foot{i}", sheet(points[rows], normals[rows]), scene.lambert(0))
    made = bake(scene, f'texels_per_metre = {density}\nexclude = ["Walls"]', samples=64)
    for surface in made.surfaces:
        weights = np.random.default_rng(0).dirichlet((1, 1, 1), 200)
        heights, texels = weights @ surface.points[..., 1].T, np.einsum("wk,tkx->wtx", weights, surface.texels)
        assert bilinear(made.irradiance[0, 0], texels[heights > 0.001])[:, 1].max(initial=0) < np.pi / 1000
    assert made.irradiance.max() > 3  # the sole itself is in daylight


def test_bevels_that_cross_by_a_hair_are_not_taken_for_a_wall(bake):
    scene = Scene()
    scene.add("Upper", quad((0, 0.0055, 0), (1, 0, 0), (0, 0.0125, -0.0034)), scene.lambert(0))
    scene.add("Lower", quad((0, -0.0055, 0), (1, 0, 0), (0, 0.0125, 0.0034)), scene.lambert(0))
    made = bake(scene, "texels_per_metre = 37", samples=64)
    np.testing.assert_allclose(made.light("Upper", [(0.1, 0.0055, 0)]), np.pi, rtol=0.05)


def test_a_rug_just_above_the_floor_has_no_dark_halo(bake):
    scene = Scene()
    scene.add("Floor", ground(4), scene.lambert(0))
    scene.add("Rug", box((-HALF, 0.001, -HALF), (HALF, 0.002, HALF)), scene.lambert(0))
    made = bake(scene, "texels_per_metre = 8", samples=64)
    np.testing.assert_allclose(made.light("Floor", ring(HALF + 0.01)), np.pi, rtol=0.05)


def test_a_mirrored_box_bakes_like_a_plain_one(bake, device):
    low, high = np.array([-0.5, 0, -0.3]), np.array([0.5, 0.8, 0.3])
    spots = [face.positions.mean(0) * 0.5 + face.positions * 0.5 for face in box_faces(low, high)]
    points = np.concatenate(spots[:3] + spots[4:])
    readings = []
    for mirror in (1, -1):
        scene = Scene()
        scene.add("Floor", ground(3), scene.lambert(0.5))
        scene.add("Box", box(low, high), scene.lambert(0.5), scale=(mirror, 1, 1))
        light = even_sky(1).replace("[0, 1, 0]", "[0.6, 0.7, 0.2]").replace("irradiance = 0", "irradiance = 3")
        made = bake(scene, "texels_per_metre = 8\ndirect_sun = true", light, "--device", device, samples=256)
        readings.append(np.concatenate([made.light("Box", points), made.light("Floor", ring(1.4, 5))]))
    assert readings[0].min() > 1
    np.testing.assert_allclose(readings[1], readings[0], rtol=0.03)


def test_the_suns_direct_light_is_left_out_unless_asked_for_and_follows_each_anchor(bake):
    scene = Scene()
    scene.add("Floor", ground(1), scene.lambert())
    without, with_sun = (
        bake(scene, f"size = 16\n{key}", "", anchors=(8, 12)).at("Floor", [(0, 0, 0)])[:, 0, :3]
        for key in ("", "direct_sun = true")
    )
    np.testing.assert_allclose(without, np.pi * np.array([[0.5, 0.7, 1]] * 2), rtol=2e-3)
    suns = np.array([[1.55648, 1.45691, 1.36894], [1.92876, 1.8099, 1.70404]])
    np.testing.assert_allclose(with_sun - without, suns * [[0.60565], [0.93003]], atol=6e-3)


def test_the_directional_layer_follows_a_sky_that_is_linear_in_direction(bake, tmp_path, device):
    polar, azimuth = np.meshgrid((np.arange(32) + 0.5) / 32 * np.pi, (np.arange(64) + 0.5) / 32 * np.pi, indexing="ij")
    x, z = -np.sin(polar) * np.sin(azimuth), np.sin(polar) * np.cos(azimuth)
    write_hdr(tmp_path / "sky.hdr", np.stack([1 + 0.8 * x, 1 - 0.6 * z, np.ones_like(x)], axis=-1))
    scene = Scene()
    scene.add("Floor", ground(1), scene.lambert())
    light = DARK.split("[sky]")[0] + '[sky]\nkind = "hdr"\npath = "sky.hdr"\n'
    made = bake(scene, "size = 16\ndirectional = true", light, "--device", device, samples=256)
    harmonics = made.at("Floor", [(0.1, 0, 0.2)], "directional")[0, :, 0]

    # Radiance 1 + l . w gives irradiance pi + 2 pi / 3 l . n, whose slope across the normal is what a bump shows.
    slopes = 2 * np.pi / 3 * np.array([[0.8, 0], [0, -0.6], [0, 0]])
    np.testing.assert_allclose(harmonics[:, [0, 2]], slopes, atol=0.04)
    np.testing.assert_allclose(harmonics @ (0, 1, 0, 1), made.at("Floor", [(0.1, 0, 0.2)])[0, 0, :3], rtol=2e-3)


def test_occlusion_counts_only_what_is_within_its_distance(bake, device):
    scene = Scene()
    scene.add("Floor", ground(1), scene.lambert())
    scene.add("Ceiling", ground(100, 0.5).flipped(), scene.lambert())
    for distance, share in ((1, 0.25), (0.4, 1)):  # rays more than acos(0.5 / distance) from upright get that far
        keys = f'size = 16\nnodes = ["Floor"]\nocclusion_distance = {distance}'
        made = bake(scene, keys, None, "--device", device, samples=64)
        np.testing.assert_allclose(made.occlusion[..., :3], share, atol=0.01)


@pytest.mark.parametrize(("scale", "place"), [(1e-5, 0), (1e-4, 3), (1e4, 0), (1, 1e6)])
def test_tiny_huge_and_distant_meshes_are_lit(bake, scale, place):
    scene = Scene()
    scene.add("Speck", box((-1, -1, -1), (1, 1, 1)), scene.lambert(0), scale=[scale] * 3, translation=(place, 0, 0))
    scene.add("Plain", ground(0.5), scene.lambert(0), translation=(place, 0, 2e4 if scale > 1 else 20))
    speck = (made := bake(scene, "size = 32"))["Speck"]
    assert speck.texel_areas.min() > 0.4
    np.testing.assert_allclose(bilinear(made.irradiance[0, 0], speck.texels.mean(1))[:, :3], np.pi, rtol=0.01)


def test_double_sided_faces_are_lit_on_the_side_that_is_seen(bake):
    scene = Scene()
    black, walls = scene.lambert(0, doubleSided=True), box_faces((-2, 0, -2), (2, 3, 2), inward=True)
    scene.add("Room", merge(walls[1:]), black)
    scene.add("Outward wall", walls[0].flipped(), black)
    scene.add("Inside out", box((-1.1, 0, -0.1), (-0.9, 0.2, 0.1), inward=True), black)
    scene.add("Ground", ground(20, -1).moved((-20, 0, 0)), black)
    scene.add("Awning", ground(2, 1).moved((-20, 0, 0)), black)
    scene.light("Lamp", "point", 1, translation=(-1, 1.2, 0))
    spots = {"Outward wall": (2, 1.2, 0), "Inside out": (-1, 0.2, 0), "Room": (-2, 1.2, 0), "Awning": (-20, 1, 0)}
    for key, expected in (("", (1 / 9, 1, 1, np.pi)), ("turn_hidden_faces = false", (np.pi, 0, 1, np.pi))):
        made = bake(scene, f'texels_per_metre = 8\nexclude = ["Ground"]\n{key}')
        np.testing.assert_allclose([made.light(name, [spot])[0] for name, spot in spots.items()], expected, rtol=0.05)
