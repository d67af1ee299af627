"""Scenes of known light for what is Godot's own: its node names, its probe mesh, and the blending of its layers."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from engine_scenes import (
    ALBEDO,
    BLACK_SKY,
    BLUE,
    FIXED_SUN,
    GREEN,
    RED,
    SUN,
    SUN_TOWARD,
    TILE,
    Case,
    bakes,
    board,
    lit,
    lit_alike,
    stage,
    sun,
)
from gltf_builder import Json, Scene, box, ground, quad, write_hdr
from probe_scenes import NO_SUN, even_sky, volume

ODD_NAMES = [
    'a"]\n[node name="b',
    "../Floor",
    "Floor",
    "Floor",
    "Floor2",
    "",
    "%é:♻\\.001",
    "Wall-col",
    "Wall-colonly",
    "Car_wheel.001",
    "Secret-noimp",
    "Crate$rigid",
    "Skeleton3D",
    "lightmap-scene",
]
STATIC = '[[object]]\nnodes = ["*"]\nrole = "static"\n'
# Places in the rooms of volumes_alone(), and the radiance all around each. Those in the hall are strewn over the
# cells of one volume and of its shell, where a wrong tetrahedron would give too much light.
GUESTS = {
    "in the finer of two volumes": ((10, 1, 0), GREEN),
    "just outside a volume": ((21.4, 1, 0), BLUE),
    "under the open sky": ((-300, 40, 0), np.full(3, 0.3)),
    **{f"in the hall at {at}": (at, RED) for at in np.random.default_rng(1).uniform((-4, -3, -4), (2, 5, 4), (8, 3))},
}


def bind_to_first_joint(scene: Scene, square: Json) -> None:
    square["attributes"].update(
        JOINTS_0=scene.accessor(np.zeros((4, 4)), "uint16"), WEIGHTS_0=scene.accessor(np.eye(4)[[0] * 4])
    )


def odd_names() -> Case:
    """The lightmap has the lamp's light, which a node that lost it would not get from the black sky."""
    scene, places = Scene(), [np.array([0.5 * i, 0, 0]) for i in range(len(ODD_NAMES) + 3)]
    grey, lamp = scene.lambert(ALBEDO, "Grey_alpha"), np.array([4, 40, 0])
    scene.light("Lamp", "point", 1600, translation=lamp)
    group = scene.add("Group-navmesh")
    for name, place in zip(ODD_NAMES, places, strict=False):
        scene.add(name, ground(0.4), grey, translation=place, parent=group)
    armature = scene.add("Armature")
    hip = scene.add("rig:Hip", parent=armature)
    hand = scene.add("rig:Hand", ground(0.4).moved(places[-3]), grey, parent=hip)
    scene.add("Held", ground(0.4), grey, translation=places[-2], parent=hand)
    skinned = scene.node(scene.add("Body", ground(0.4).moved(places[-1]), grey))
    skinned["skin"] = scene.append("skins", {"joints": [hip, hand]})
    bind_to_first_joint(scene, scene.json["meshes"][skinned["mesh"]]["primitives"][0])
    names = [*ODD_NAMES, "a bone", "on a bone", "skinned"]
    spots = [
        lit(f"{i}: {name!r}", at, 1600 * lamp[1] / np.linalg.norm(lamp - at) ** 3)
        for i, (name, at) in enumerate(zip(names, places, strict=True))
    ]
    return Case("odd_names", scene, f"light_scale = 1\n{even_sky(0)}{STATIC}[lightmap]\nsize = 64\n", spots)


def volumes_alone() -> Case:
    """Three glowing rooms. The coarse volume's probes miss the small one, which lies inside it."""
    scene = Scene()
    scene.add("Hall", box((-5, -4, -5), (15, 6, 5), inward=True), scene.emissive(RED))
    scene.add("Closet", box((9, 0, -1), (11, 2, 1), inward=True), scene.emissive(GREEN))
    scene.add("Shed", box((18, -1, -2), (22, 3, 2), inward=True), scene.emissive(BLUE))
    tables = even_sky(0.3) + volume((-2, -1, -2), (2, 3, 2), 4, "hall") + volume((6, -1, -2), (14, 3, 2), 4, "across")
    tables += volume((9.5, 0.5, -0.5), (10.5, 1.5, 0.5), 1, "closet") + volume((20, 1, 0), spacing=1, name="shed")
    return Case("volumes_alone", scene, tables, [lit(name, at, np.pi * light) for name, (at, light) in GUESTS.items()])


def thin_walls() -> Case:
    """An adaptive volume, and tiles on both sides of 10 cm walls between a switched room, a dark one and the sky."""
    scene, places = Scene(), {"lit room": -0.12, "dark room": 0.12, "by the outer wall": 1.93, "outside": 2.17}
    scene.add("Shell", box((-2.1, -1.1, -1.1), (2.1, 2.1, 1.1)), scene.emissive(0.5))
    scene.add("Lit", box((-2, -1, -1), (-0.05, 2, 1), inward=True), scene.emissive(RED))
    scene.add("Dark", box((0.05, -1, -1), (2, 2, 1), inward=True), scene.lambert(0))
    for x in places.values():
        scene.add("Tile", ground(0.1), scene.lambert(ALBEDO), translation=(x, 0.5, 0))
    tables = (
        f'{even_sky(0.5)}[[volumes]]\nname = "main"\nbudget = 200000\n[[object]]\nnodes = ["Tile"]\nrole = "dynamic"\n'
    )
    tables += '[[light]]\nname = "walls"\nnodes = ["Lit"]\nswitchable = true\nscales = [1, 2]\n'
    spots = [
        replace(lit(f"{name} at {hour}", (x, 0.5, 0), np.pi * light, hour), levels={"walls": level}, away=0.4)
        for hour, level, scale in ((8, 1, 1), (12, 0.5, 1.5))
        for (name, x), light in zip(places.items(), (level * scale * RED, 0, 0, 0.5), strict=True)
    ]
    return Case("thin_walls", scene, tables, spots, (8, 16))


def level(folder: Path) -> Case:
    """The model of a bake without a lightmap, with a baked lamp, a pose, and a further file that goes in `folder`."""
    case, annex = sun(), Scene()
    case.scene.light("Lamp", "point", 1000, translation=(6.5, 2, 6.5))
    case.scene.add("Parasol", board((0, 0, 7), SUN_TOWARD), case.scene.lambert(0))
    annex.add("Annex", board((0, 0, -7), SUN_TOWARD), annex.lambert(0))
    folder.mkdir()
    annex.write(folder / "annex.glb")
    tables = FIXED_SUN + BLACK_SKY + volume((-1, 0.25, -1), (1, 1.25, 1), 1)
    tables += '[[file]]\npath = "annex.glb"\n[[pose]]\nnode = "Parasol"\ntranslation = [-3, 0, 0]\n'
    spots = [
        *case.spots,
        lit("behind a further file", (0, 0, -7), 0),
        lit("behind a pose", (-3, 0, 7), 0),
        lit("where the posed node was", (0, 0, 7), SUN * SUN_TOWARD[1]),
    ]
    return Case("level", case.scene, tables, spots)


def uneven_sky(folder: Path) -> Case:
    """A sky of 1 + s . d + q . d^2 gives a normal n an E / pi of 1 + 2/3 s . n + q . n^2 / 4, if q sums to 0."""
    slope, bulge = np.array([0.3, 0.2, -0.25]), np.array([0.9, -0.6, -0.3])
    polar, around = np.meshgrid((np.arange(32) + 0.5) / 32, (np.arange(64) + 0.5) / 32 - 1, indexing="ij")
    radius = np.sin(np.pi * polar)
    toward = np.stack([radius * np.sin(np.pi * around), np.cos(np.pi * polar), -radius * np.cos(np.pi * around)], -1)
    folder.mkdir()
    write_hdr(folder / "sky.hdr", (1 + toward @ slope + toward**2 @ bulge)[..., None] * np.ones(3))
    scene, spots = Scene(), []
    for i, normal in enumerate(np.array([(0.8, 0.6, 0), (0, 1, 0), (0, 0, 1), (-0.6, 0.64, 0.48)])):
        place, right = np.array([20 + 3 * i, 0, 0]), np.cross(normal, (1, 2, 3))
        scene.add("Tile", quad(place, 0.2 * right, 0.2 * np.cross(normal, right)), scene.lambert(ALBEDO))
        spots.append(lit(f"facing {normal}", place, np.pi * (1 + 2 / 3 * slope @ normal + bulge @ normal**2 / 4)))
    return Case("uneven_sky", scene, f'{NO_SUN}[sky]\nkind = "hdr"\npath = "sky.hdr"\n{volume(0, spacing=1)}', spots)


def lightmap_alone() -> Case:
    """Without probes, the rest takes the open sky. Without a script, the hour is the middle anchor."""
    shades = f"[sky.shade]\n6 = {RED.tolist()}\n9 = {GREEN.tolist()}\n20 = {BLUE.tolist()}\n"
    tables = f'{even_sky(1)}{shades}[lightmap]\nsize = 32\nexclude = ["Tile"]\n'
    return Case("lightmap_alone", stage(), tables, lit_alike(np.pi * GREEN), (6, 9, 20))


def window() -> Case:
    """Meshes of which only some surfaces or texels stop the sun. Morph targets and a skin put them in place."""
    scene, behind_glass, behind_frame = stage(), (-3, 0, 2), (-3, 0, -2)
    parts = (board(behind_glass, SUN_TOWARD), scene.glass(0.8)), (board(behind_frame, SUN_TOWARD), scene.lambert(0))
    scene.add("Window", mesh=scene.mesh(*parts))
    shutter = scene.mesh((board((-3, 0, 30), SUN_TOWARD), scene.lambert(0)), weights=[0.5])
    scene.json["meshes"][shutter]["primitives"][0]["targets"] = [{"POSITION": scene.accessor([(0, 0, -50)] * 4)}]
    scene.add("Shutter", mesh=shutter)
    painted = scene.texture([[(0, 0, 0, 41)] * 4 + [(0, 0, 0, 255)] * 4] * 8, nearest=True)
    sash = board((3, 0, -13), SUN_TOWARD, 3), scene.lambert(0, texture=painted, alphaMode="BLEND")
    sill = board((3, 0, -7), SUN_TOWARD).flipped(), scene.lambert(0)
    blind = scene.mesh(sash, sill, (board((3, 0, -10), SUN_TOWARD), scene.glass()), weights=[0.5])
    for part in scene.json["meshes"][blind]["primitives"]:
        part["targets"] = [{"POSITION": scene.accessor([(2, 0, 0)] * 4)}]
        bind_to_first_joint(scene, part)
    hinge = scene.add("Hinge", translation=(0, 0, 10))
    scene.add("Sash", mesh=blind, skin=scene.append("skins", {"joints": [hinge]}))
    spots = [
        lit("behind faint texels", (3.4, 0, -3), SUN * SUN_TOWARD[1]),
        lit("behind opaque texels", (5, 0, -3), 0),
        lit("behind a back face of their mesh", (4, 0, 3), 0),
        lit("behind glass of their mesh", (4, 0, 0), SUN * SUN_TOWARD[1]),
        lit("behind the shutter", (-3, 0, 5), 0),
        lit("behind the glass", behind_glass, SUN * SUN_TOWARD[1]),
        lit("behind the frame", behind_frame, 0),
    ]
    return Case("window", scene, FIXED_SUN + BLACK_SKY + bakes(exclude=["Window", "Sash"]), spots)


def mirrored() -> Case:
    """The sun lights the top of a sheet, however many sides it has and however often it is mirrored."""
    scene, spots = stage(), []
    mirror = scene.add("Mirror", scale=(1, 1, -1))
    for x, sides in ((2, 1), (4, 2)):
        mesh = scene.mesh((ground(0.5), scene.lambert(ALBEDO, doubleSided=sides == 2)))
        for z, scale in ((2, 1), (4, -1)):
            scene.add("Sheet", mesh=mesh, translation=(x, 0.3, z), scale=(scale, 1, 1), parent=mirror)
            spots.append(lit(f"{sides} sides, scale {scale}", (x, 0.3, -z), SUN * SUN_TOWARD[1]))
    return Case("mirrored", scene, FIXED_SUN + BLACK_SKY + bakes(), spots)


def seams() -> Case:
    """Shaded slabs between sunlit ones, seen at their edges, where a wide filter finds other charts."""
    scene, edges = Scene(), []
    for i in range(16):
        place, is_shaded = np.array([3.0 * (i % 4), 0, 3.0 * (i // 4)]), i % 3 == 0
        scene.add("Slab", ground(2), scene.lambert(ALBEDO), translation=place)
        if is_shaded:
            scene.add("Board", board(place, SUN_TOWARD, 2.4), scene.lambert(0))
            edges += [place + side for side in ((0.96, 0, 0), (-0.96, 0, 0), (0, 0, 0.96), (0, 0, -0.96))]
    tables = f'{FIXED_SUN}{BLACK_SKY}[lightmap]\nsize = 24\ndirect_sun = true\nexclude = ["Board"]\n'
    return Case("seams", scene, tables, [lit(f"at {edge}", edge, 0) for edge in edges[8:16]])


def many_layers() -> Case:
    """Directional pages of the sun at two hours: too many rows for one strip, which ends within a layer."""
    scene = Scene()
    grey, places = scene.lambert(ALBEDO), [np.array([2 * (i % 5), 0, 2 * (i // 5)]) for i in range(25)]
    for place in places:
        scene.add("Slab", ground(1), grey, translation=place)
    tables = f"{BLACK_SKY}[lightmap]\nsize = 24\ntexels_per_metre = 15\nsamples = 1\n"
    tables += "directional = true\ndirect_sun = true\n"
    return Case("many_layers", scene, tables, [lit(f"slab {i}", places[i], 0, 8) for i in (0, 21, 24)], (6, 12))


def with_baked_suns(case: Case, suns: list[dict[str, list[float]]]) -> Case:
    """many_layers(), now that the manifest tells each anchor's sun."""
    early, late = (np.multiply(sun["irradiance"], sun["toward"][1]) for sun in suns)
    return replace(case, spots=[lit(spot.name, spot.target, (2 * early + late) / 3, 8) for spot in case.spots])


def guest_tiles() -> Scene:
    scene = Scene()
    for place, _ in GUESTS.values():
        scene.add("Guest", ground(TILE), scene.lambert(ALBEDO), translation=place)
    return scene
