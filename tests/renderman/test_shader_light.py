"""Lights and rays against closed forms."""

import numpy as np
import pytest
from PIL import Image

BALL = "Translate 0 0 4 Sphere 1 -1 1 360"
# Faces +z, at z = 1.
PATCH = 'Polygon "P" [-0.5 -0.5 1  0.5 -0.5 1  0.5 0.5 1  -0.5 0.5 1]'


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def seen_by(kind, geometry):
    return f'AttributeBegin Attribute "visibility" "{kind}" 1 "camera" 0 {geometry} AttributeEnd'


def sphere_share(positions, centre, radius):
    """The cosine-weighted share of the sky over +z that a sphere above the horizon fills."""
    toward = np.asarray(centre) - positions
    return unit(toward)[:, 2] * radius**2 / (toward**2).sum(1)


def test_the_lighting_calls_sum_the_standard_lights(studio):
    lights = """LightSource "ambientlight" 1 "intensity" 0.25 "lightcolor" [1 0.5 0]
        LightSource "distantlight" 2 "intensity" 0.9 "from" [-1 1 -1] "to" [0 0 0]
        TransformBegin Translate 3 -1 2 LightSource "pointlight" 3 "intensity" 8 TransformEnd
        LightSource "spotlight" "spot" "intensity" 9 "coneangle" 0.2 "conedeltaangle" 0.1 "beamdistribution" 3
        LightSource "pointlight" 5 "intensity" 100 Illuminate 5 0"""
    body = "normal n = normalize(N); Ci = color(ambient()[1], diffuse(n)[0], specular(n, vector(0, 0, -1), 0.2)[0])"
    _, _, p, found = studio.points(body, BALL, lights)
    n, to_point, on_axis = p - [0, 0, 4], [3, -1, 2] - p, unit(p)[:, 2]
    edge = np.clip((on_axis - np.cos(0.2)) / (np.cos(0.1) - np.cos(0.2)), 0, 1)
    arriving = [
        (unit(np.array([[-1.0, 1, -1]])), 0.9),
        (unit(to_point), 8 / (to_point**2).sum(1)),
        (unit(-p), 9 * on_axis**3 / (p**2).sum(1) * edge**2 * (3 - 2 * edge)),
    ]
    diffuse = sum(color * np.maximum((n * toward).sum(1), 0) for toward, color in arriving)
    specular = sum(
        color * ((n * toward).sum(1) > 0) * np.maximum((n * unit(toward + [0, 0, -1])).sum(1), 0) ** 50
        for toward, color in arriving
    )
    off_pole = np.abs(n[:, 2]) < 0.9999  # a pole's normal is taken a little way from it
    expected = np.stack([0 * diffuse + 0.125, diffuse, specular], 1)
    np.testing.assert_allclose(found[off_pole], expected[off_pole], atol=5e-5)
    assert specular.max() > 0.5


@pytest.mark.parametrize(
    ("surface", "expected"),
    [
        ('"constant"', 0.5),
        ('"matte" "Kd" 0.5', 0.5 * (0.25 + 0.5 * 2)),
        ('"metal" "Ks" 3', 0.5 * (0.25 + 3 * 2)),
        ('"plastic" "specularcolor" [0.5 0.5 0.5]', 0.5 * (0.25 + 0.5 * 2) + 0.5 * 0.5 * 2),
        ('"paintedplastic" "texturename" "grey.png" "Ks" 0', 0.2 * 0.5 * (0.25 + 0.5 * 2)),
        ('"mirror" "texname" "grey.png" "Kr" 2', 0.5 * (0.25 + 2) + 2 * 0.2),
    ],
)
def test_standard_surfaces(studio, surface, expected):
    Image.new("L", (4, 4), 51).save(studio.folder / "grey.png")
    lights = 'LightSource "ambientlight" 1 "intensity" 0.25 LightSource "distantlight" 2 "intensity" 2'
    picture = studio.picture(f"{lights} Color 0.5 0.5 0.5 Surface {surface} {studio.square}")
    np.testing.assert_allclose(picture[..., :3], expected, 1e-5)


def test_illuminance_sees_a_users_lights(studio):
    studio.write(
        lamp="""light lamp(vector axis = (0, 0, -1); string __category = ""; float __nondiffuse = 0;
            output varying float mark = 0) { solar(axis, 0) { Cl = 2; mark = xcomp(Ps); } }"""
    )
    studio.check(
        {
            "diffuse(N)": 2,
            "all_round": 6,
            "in_cone": 4,
            "marks": lambda s, t: 2 * s - 1,
            "others": 2,
            "toward": (0, 0, 1),
        },
        setup="""color all_round = 0, in_cone = 0; float marks = 0, others = 0; vector toward;
            illuminance(P) all_round += Cl;
            illuminance(P, N, PI / 2) in_cone += Cl;
            illuminance("key", P) { lightsource("mark", marks); toward = L; }
            illuminance("-key", P) others += 1""",
        before="""LightSource "lamp" 1 "__category" "warm,key" LightSource "lamp" 2 "__nondiffuse" 1
            LightSource "lamp" 3 "axis" [0 0 1]""",
    )


@pytest.mark.parametrize("options", ["", ', "maxdist", 0.4', ', "coneangle", radians(60)'])
def test_occlusion_by_a_sphere(studio, options):
    blocker = seen_by("diffuse", "Translate 0 0 3 Sphere 1 -1 1 360")
    _, _, p, found = studio.points(f"Ci = occlusion(P, N, 1024{options})", PATCH, blocker)
    scale = {"": 1, ', "maxdist", 0.4': 0}.get(options, 1 / np.sin(np.pi / 3) ** 2)
    np.testing.assert_allclose(found[:, 0], scale * sphere_share(p, (0, 0, 3), 1), atol=0.012)
    assert abs(found[:, 0].mean() - scale * sphere_share(p, (0, 0, 3), 1).mean()) < 0.002


def test_indirect_diffuse_gathers_surfaces_and_the_environment(studio):
    lamp = seen_by("diffuse", 'Color 4 2 0 Surface "constant" Translate 0 0 3 Sphere 1 -1 1 360')
    _, _, p, found = studio.points('Ci = indirectdiffuse(P, N, 512, "environmentcolor", color(0, 0, 1))', PATCH, lamp)
    share = sphere_share(p, (0, 0, 3), 1).mean()
    np.testing.assert_allclose(found.mean(0), [4 * share, 2 * share, 1 - share], rtol=0.015)


def test_many_hits_are_not_taken_for_an_endless_loop(studio):
    studio.write(busy="surface busy() { float i; for (i = 0; i < 6000; i += 1) Ci = 1; }")
    slices = "Rotate 1.8 0 0 1 Sphere 5 -5 5 1.8\n" * 200
    found = studio.points(
        "Ci = indirectdiffuse(P, N, 256)", PATCH, seen_by("diffuse", f'Surface "busy" {slices}'), size=2
    )
    np.testing.assert_allclose(found[3], 1, atol=0.01)


def test_point_based_light_from_a_sphere(studio):
    studio.write(
        emit="""surface emit() {
            bake3d("discs.ptc", "_area,_radiosity", P, normalize(N), "interpolate", 1,
                   "_area", area(P), "_radiosity", color(3, 0, 0)); }"""
    )
    studio.picture(
        'Attribute "dice" "rasterorient" 0 Attribute "cull" "hidden" 0 "backfacing" 0 Surface "emit" '
        "Translate 0 0 3 Sphere 1 -1 1 360",
        'DisplayChannel "float _area" DisplayChannel "color _radiosity"',
        size=48,
    )
    call = '(P, N, 0, "pointbased", 1, "filename", "discs.ptc", "maxsolidangle", 0.01)'
    _, _, p, found = studio.points(f"Ci = indirectdiffuse{call} + color(0, occlusion{call}, 0)", PATCH)
    np.testing.assert_allclose(found, sphere_share(p, (0, 0, 3), 1)[:, None] * [3, 1, 0], rtol=0.03)


def test_traced_rays_run_the_shader_of_what_they_hit(studio):
    studio.write(ramp="surface ramp() { Ci = Os * color(s, Du(t * s), raydepth()); }")
    wall = 'Surface "ramp" Patch "bilinear" "P" [-1 -1 3  1 -1 3  -2 1 3  2 1 3]'
    film = 'Surface "constant" Color 1 0 0 Opacity 0.25 0.25 0.25 Polygon "P" [-9 -9 2  9 -9 2  0 9 2]'

    def behind_film(s, t):
        x, y = s - 0.5, t - 0.5
        wall_t = (y + 1) / 2
        return 0.25 + 0.75 * (x / (1 + wall_t) + 1) / 2, 0.75 * wall_t, 0.75

    studio.check(
        {"trace(P, N)": behind_film, 'environment("raytrace", N)': behind_film, "trace(P, -N)": 0},
        tolerance=1e-4,
        world=PATCH,
        before=seen_by("specular", wall) + " " + seen_by("specular", film),
    )


def test_blurred_rays_fill_their_cone(studio):
    lamp = seen_by("specular", 'Surface "constant" Translate 0 0 1001 Sphere 200 -200 200 360')
    _, _, _, found = studio.points('Ci = environment("raytrace", N, "blur", 0.5, "samples", 256)', PATCH, lamp)
    assert found.mean() == pytest.approx((1 - np.sqrt(1 - 0.2**2)) / (1 - np.cos(0.5)), rel=0.02)


def test_shadows_and_transmission(studio):
    tinted = seen_by("transmission", 'Opacity 1 0.5 0 Polygon "P" [0.01 -9 2  9 -9 2  9 9 2  0.01 9 2]')
    beyond_the_lamp = seen_by("transmission", "Disk 9 50 360")
    lamp = 'LightSource "shadowpoint" 1 "from" [0 0 5] "shadowname" "raytrace"'

    def through(s, t):
        return s <= 0.5, np.where(s > 0.5, 0.5, 1), 1

    studio.check(
        {
            "transmission(P, point(0, 0, 5))": through,
            "arriving": through,
            "visibility(P, point(0, 0, 1.5))": 1,
            "visibility(P, point(0, 0, 10))": 0,
        },
        setup="color arriving; illuminance(P) arriving = Cl * (L . L)",
        world=PATCH,
        before=f"{tinted} {beyond_the_lamp} {lamp}",
    )


def test_facing_mirrors_stop_at_the_depth_limit(studio):
    studio.write(hall="surface hall() { Ci = 1 + trace(P, reflect(I, normalize(N))); }")
    mirrors = f'Attribute "visibility" "trace" 1 Surface "hall" {studio.square} Disk -1 9 360'
    np.testing.assert_allclose(studio.picture(mirrors, 'Option "trace" "maxdepth" 3')[2:-2, 2:-2, 0], 4, 1e-6)


@pytest.mark.parametrize(
    ("call", "kind"),
    [("occlusion(P, N, 4)", "diffuse"), ("trace(P, N)", "specular"), ("1 - transmission(P, point 0)", "transmission")],
)
def test_rays_that_can_hit_nothing_warn_once(studio, call, kind):
    assert not studio.points(f"Ci = {call}", size=80)[3].any()
    assert studio.done.stderr.count(f'Attribute "visibility" "{kind}" 1') == 1
