#!/usr/bin/env python3
"""Writes room.glb: a study, in metres, whose window faces south (+Z). +X is east. Needs numpy.

Every solid is closed, and no two triangles of a node share UVs, so each baker can use the scene as it is.
"""

import itertools
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2] / "tests" / "support"))

from gltf_builder import Array, Geometry, Scene, lathe, merge, quad, sheet, side_by_side, sphere, turn  # noqa: E402

Point = Sequence[float]
Charts = list[Geometry]  # pieces whose UVs are in metres, until pack() lays them out

EAST, SOUTH, TOP, WALL = 2.6, 2.1, 2.7, 0.1  # the room runs from -EAST to EAST and from -SOUTH to SOUTH
WINDOW_LEFT, WINDOW_RIGHT, SILL, LINTEL = -1.7, 1.5, 0.7, 2.4
DESK_TOP = 0.75
UP = (0, 1, 0)
random = np.random.default_rng(4)


def pack(charts: Charts) -> Geometry:
    """Shelves the charts in the unit square, all at one texel density."""
    uvs = [np.asarray(chart.uvs) - np.min(np.asarray(chart.uvs), axis=0) for chart in charts]
    sizes = np.array([uv.max(axis=0) for uv in uvs])
    gap = 0.03 * np.sqrt(sizes.prod(axis=1).sum())
    width = max(1.1 * np.sqrt((sizes + gap).prod(axis=1).sum()), sizes[:, 0].max() + 2 * gap)
    x, y, bottom = gap, gap, gap
    for i in np.argsort(-sizes[:, 1], kind="stable"):
        if x + sizes[i, 0] + gap > width + 1e-9:
            x, y = gap, bottom
        uvs[i] = uvs[i] + (x, y)
        x, bottom = x + sizes[i, 0] + gap, max(bottom, y + sizes[i, 1] + gap)
    return merge([chart.but(uvs=uv / max(width, bottom)) for chart, uv in zip(charts, uvs, strict=True)])


def carve(solids: Sequence[tuple[Point, Point]], holes: Sequence[tuple[Point, Point]] = ()) -> Charts:
    """The closed skin of some boxes, less others. Each plane of it is a chart."""
    cuts = [np.unique(np.round(np.array([*solids, *holes])[:, :, axis], 6)) for axis in range(3)]
    centres = np.stack(np.meshgrid(*[(cut[1:] + cut[:-1]) / 2 for cut in cuts], indexing="ij"), axis=-1)
    filled = np.zeros(centres.shape[:3], bool)
    for boxes, value in ((solids, True), (holes, False)):
        for low, high in boxes:
            filled[((centres > low) & (centres < high)).all(axis=-1)] = value
    charts = []
    for axis, side in itertools.product(range(3), (1, -1)):
        across, along = (axis + 1) % 3, (axis + 2) % 3
        exposed = np.diff(np.pad(filled.transpose(axis, across, along), [(1, 1), (0, 0), (0, 0)]) * 1, axis=0) == -side
        for level in np.flatnonzero(exposed.any(axis=(1, 2))):
            faces = []
            for i, j in np.argwhere(exposed[level]):
                points = np.full((2, 2, 3), cuts[axis][level])
                points[..., across], points[..., along] = np.meshgrid(cuts[across][i : i + 2], cuts[along][j : j + 2])
                face = sheet(points, np.broadcast_to(-np.eye(3)[axis], points.shape))
                faces.append((face.flipped() if side > 0 else face).but(uvs=face.positions[:, [across, along]]))
            charts.append(merge(faces))
    return charts


def block(low: Point, high: Point) -> Charts:
    return carve([(low, high)])


def cushion(low: Point, high: Point, radius: float) -> Charts:
    """A box with rounded edges."""
    inner_low, inner_high = np.add(low, radius), np.subtract(high, radius)
    steps = np.array([low, inner_low - 0.4 * radius, inner_low, inner_high, inner_high + 0.4 * radius, high])
    charts = []
    for axis, level in itertools.product(range(3), (0, -1)):
        across, along = (axis + 1) % 3, (axis + 2) % 3
        points = np.full((6, 6, 3), steps[level, axis])
        points[..., across], points[..., along] = np.meshgrid(steps[:, across], steps[:, along])
        core = np.clip(points, inner_low, inner_high)
        normals = (points - core) / np.linalg.norm(points - core, axis=-1, keepdims=True)
        face = sheet(core + radius * normals, normals).but(uvs=points.reshape(-1, 3)[:, [across, along]])
        charts.append(face.but(triangles=face.triangles[:, ::-1]) if level else face)
    return charts


def turned(*stretches: Sequence[Point], at: Point = (0, 0, 0), segments: int = 24) -> Charts:
    """A body of revolution, from the top down. Each stretch of (radius, y) is smooth; where two meet is an edge."""
    charts = []
    for stretch in stretches:
        profile = np.array(stretch, float)
        size = (2 * np.pi * profile[:, 0].max(), np.linalg.norm(np.diff(profile, axis=0), axis=1).sum())
        part = lathe(profile, segments).moved(at)
        charts.append(part.but(uvs=np.asarray(part.uvs) * size))
    return charts


def post(at: Point, height: float, top: float, bottom: float, segments: int = 10) -> Charts:
    rims = [(0, height), (top, height), (bottom, 0), (0, 0)]
    return turned(*itertools.pairwise(rims), at=at, segments=segments)


def legs(xs: Point, zs: Point, height: float, radius: float) -> Charts:
    return [chart for x in xs for z in zs for chart in post((x, 0, z), height, radius, 0.6 * radius)]


def unit_square(size: int) -> tuple[Array, Array]:
    u, v = np.meshgrid((np.arange(size) + 0.5) / size, (np.arange(size) + 0.5) / size)
    return u, v


def planks_image(size: int = 1024, plank: int = 16) -> Array:
    tones = np.empty((size, size))
    for top in range(0, size, plank):
        along = np.arange(size) + random.integers(180)
        board = random.uniform(0.85, 1.1, size)[along // 180] * np.where(along % 180 == 0, 0.7, 1)
        tones[top : top + plank] = board * np.repeat(random.uniform(0.96, 1.04, plank // 4), 4)[:, None]
        tones[top] *= 0.7
    return np.asarray(tones.T[..., None] * (196, 152, 104))


def rug_image() -> Array:
    u, v = unit_square(256)
    edge = np.minimum(np.minimum(u, 1 - u), np.minimum(v, 1 - v))
    diamonds = np.abs(u * 6 % 1 - 0.5) + np.abs(v * 5 % 1 - 0.5)
    pattern = np.select(
        [edge < 0.03, edge < 0.06, edge < 0.085, diamonds < 0.12, abs(diamonds - 0.5) < 0.04], [0, 1, 0, 2, 1]
    )
    return np.asarray(np.array([(228, 216, 192), (52, 78, 104), (200, 110, 62)])[pattern])


def painting_image() -> Array:
    u, v = unit_square(256)
    hills = [v > 0.55 + 0.13 * k + 0.06 * np.sin(u * (5 + 2 * k) + 2 * k) for k in (2, 1, 0)]
    pattern = np.select([*hills, np.hypot(1.4 * (u - 0.66), v - 0.33) < 0.15], [1, 2, 3, 4])
    return np.asarray(
        np.array([(238, 226, 200), (30, 60, 78), (52, 108, 116), (128, 166, 150), (236, 168, 60)])[pattern]
    )


def leaf_image() -> Array:
    """A pointed leaf with slits, its stalk at the bottom."""
    u, v = unit_square(64)
    across, along = np.abs(u - 0.5), (0.93 - v) / 0.86
    blade = across < 0.42 * np.sin(np.pi * np.clip(along, 0, 1) ** 0.7)
    slit = ((along - 0.6 * across) * 5 % 1 < 0.2) & (across > 0.16)
    stalk = (across < 0.02) & (along < 0.9)
    colour = np.where(stalk[..., None], (140, 176, 84), (58, 124, 62))
    return np.dstack([colour, 255 * (blade & ~slit | stalk)])


def add_shell(scene: Scene, paint: int) -> None:
    x, z = EAST + WALL, SOUTH + WALL
    boards = scene.material(1, "Floorboards", roughness=0.45, texture=scene.texture(planks_image()))
    plaster = scene.material((0.8, 0.77, 0.7), "Plaster")
    window = ((WINDOW_LEFT, SILL, SOUTH), (WINDOW_RIGHT, LINTEL, z))
    parts = {
        "Floor": (block((-x, -WALL, -z), (x, 0, z)), boards),
        "Ceiling": (block((-x, TOP, -z), (x, TOP + WALL, z)), plaster),
        "WallWest": (block((-x, 0, -z), (-EAST, TOP, z)), scene.material((0.66, 0.2, 0.11), "Terracotta")),
        "WallEast": (block((EAST, 0, -z), (x, TOP, z)), scene.material((0.1, 0.42, 0.44), "Teal")),
        "WallNorth": (block((-EAST, 0, -z), (EAST, TOP, -SOUTH)), plaster),
        "WallSouth": (carve([((-EAST, 0, SOUTH), (EAST, TOP, z))], [window]), plaster),
    }
    shell = scene.add("Shell")
    for name, (charts, material) in parts.items():
        scene.add(name, pack(charts), material, parent=shell)

    columns, rows = np.linspace(WINDOW_LEFT + 0.025, WINDOW_RIGHT - 0.025, 5), (SILL + 0.025, 1.9, LINTEL - 0.025)
    panes = [
        ((left + 0.025, low + 0.025, SOUTH), (right - 0.025, high - 0.025, z))
        for (left, right), (low, high) in itertools.product(itertools.pairwise(columns), itertools.pairwise(rows))
    ]
    frame = carve([((WINDOW_LEFT, SILL, SOUTH + 0.03), (WINDOW_RIGHT, LINTEL, SOUTH + 0.07))], panes)
    ledge = block((WINDOW_LEFT - 0.06, SILL - 0.035, SOUTH - 0.1), (WINDOW_RIGHT + 0.06, SILL, SOUTH))
    scene.add("Window", pack(frame + ledge), paint, parent=shell)
    inside = ((0.015 - EAST, 0, 0.015 - SOUTH), (EAST - 0.015, 0.09, SOUTH - 0.015))
    scene.add("Skirting", pack(carve([((-EAST, 0, -SOUTH), (EAST, 0.09, SOUTH))], [inside])), paint, parent=shell)


def add_garden(scene: Scene) -> None:
    """Something to see through the window, too low and too far to shade it."""
    garden = scene.add("Garden")
    lawn = block((-7, -2 * WALL, SOUTH + WALL), (4, -WALL, 7))
    scene.add("Lawn", pack(lawn), scene.material((0.2, 0.24, 0.1), "Grass"), parent=garden)
    outline = [(0, 1), (0.16, 0.92), (0.34, 0.68), (0.45, 0.36), (0.38, 0.1), (0, 0)]
    shrub = scene.mesh((pack(turned(outline, segments=14)), scene.material((0.07, 0.16, 0.05), "Shrub")), name="Shrub")
    for i, (x, z, height) in enumerate(
        [(-5.8, 6, 1.7), (-4.3, 6.2, 2.3), (-2.6, 6.3, 1.5), (-0.4, 6, 1.9), (2.4, 6.2, 1.6)]
    ):
        scene.add(f"Shrub{i + 1}", mesh=shrub, translation=(x, -WALL, z), scale=(1.5, height, 1.5), parent=garden)


def add_books(scene: Scene, name: str, start: Point, length: float, covers: Sequence[int], parent: int) -> None:
    """A row that runs along +Z, with its spines toward +X."""
    x, y, z = start
    books = []
    while z < start[2] + length:
        thickness = random.uniform(0.025, 0.05)
        books.append(block((x, y, z), (x + random.uniform(0.14, 0.18), y + random.uniform(0.18, 0.26), z + thickness)))
        z += thickness + 0.002
    whole = pack([chart for book in books for chart in book])
    cover_of = np.repeat(random.integers(len(covers), size=len(books)), 12)
    parts = [(whole.only(cover_of == i), covers[i]) for i in np.unique(cover_of)]
    scene.add(name, mesh=scene.mesh(*parts, name=name), parent=parent)


def add_lamp(scene: Scene, at: Point, brass: int, parent: int) -> None:
    lamp = scene.add("Lamp", translation=at, parent=parent)
    stand = post((0, 0, 0), 0.02, 0.07, 0.08, 24) + post((0, 0.02, 0), 0.29, 0.009, 0.009)
    scene.add("LampStand", pack(stand), brass, parent=lamp)
    rims = [(0.095, 0.52), (0.1, 0.52), (0.17, 0.3), (0.165, 0.3), (0.095, 0.52)]
    linen = scene.material((0.85, 0.74, 0.55), "Linen", emission=(0.5, 0.3, 0.12))
    scene.add("LampShade", pack(turned(*itertools.pairwise(rims))), linen, parent=lamp)
    scene.add("Bulb", sphere(0.035, (0, 0.35, 0), 12), scene.emissive((40, 27, 13), "Glow"), parent=lamp)


def add_desk(scene: Scene, oak: int, brass: int, paint: int) -> None:
    desk = scene.add("DeskCorner", translation=(0.02 - EAST, 0, 0.1))
    top = cushion((0, DESK_TOP - 0.035, -0.8), (0.72, DESK_TOP, 0.8), 0.008)
    drawer = block((0.04, DESK_TOP - 0.13, -0.7), (0.68, DESK_TOP - 0.035, 0.7))
    scene.add("Desk", pack(top + drawer + legs((0.08, 0.64), (-0.74, 0.74), DESK_TOP - 0.035, 0.028)), oak, parent=desk)
    add_lamp(scene, (0.26, DESK_TOP, -0.52), brass, desk)
    paper = block((-0.11, 0, -0.15), (0.11, 0.012, 0.15))
    scene.add("Notebook", pack(paper), paint, translation=(0.47, DESK_TOP, 0), rotation=turn(UP, 14), parent=desk)

    seat = cushion((-0.21, 0.43, -0.22), (0.22, 0.47, 0.22), 0.015) + cushion(
        (0.2, 0.66, -0.22), (0.225, 0.84, 0.22), 0.01
    )
    frame = legs((-0.17,), (-0.18, 0.18), 0.43, 0.018) + legs((0.19,), (-0.18, 0.18), 0.82, 0.018)
    scene.add("Chair", pack(seat + frame), oak, translation=(0.92, 0, 0.08), rotation=turn(UP, -22), parent=desk)

    colours = {
        "Navy": (0.04, 0.09, 0.2),
        "Ochre": (0.75, 0.48, 0.08),
        "Cream": (0.8, 0.74, 0.6),
        "Sage": (0.2, 0.36, 0.27),
    }
    covers = [scene.material(colour, f"Cover{name}", roughness=0.7) for name, colour in colours.items()]
    add_books(scene, "DeskBooks", (0.02, DESK_TOP, 0.42), 0.25, covers, desk)
    shelves = scene.add("Shelves", translation=(-EAST, 0, -1.75))
    levels = np.linspace(0.1, 1.9, 6)
    bays = [((0.035, low + 0.025, 0.025), (0.3, high, 0.775)) for low, high in itertools.pairwise(levels)]
    scene.add("Bookcase", pack(carve([((0.02, 0, 0), (0.3, 1.925, 0.8))], bays)), paint, parent=shelves)
    for i, (level, start, length) in enumerate(
        zip(levels, (0.03, 0.3, 0.03, 0.4, 0.03), (0.6, 0.4, 0.45, 0.3, 0.35), strict=False)
    ):
        add_books(scene, f"Books{i + 1}", (0.1, level + 0.025, start), length, covers, shelves)


def add_painting(scene: Scene, oak: int) -> None:
    painting = scene.add("Painting", translation=(-EAST, 1.72, 0.3))
    frame = carve([((0, -0.36, -0.5), (0.03, 0.36, 0.5))], [((0.01, -0.335, -0.475), (0.03, 0.335, 0.475))])
    scene.add("Frame", pack(frame), oak, parent=painting)
    canvas = scene.material(1, "Canvas", texture=scene.texture(painting_image()))
    scene.add("Canvas", quad((0.015, 0, 0), (0, 0, -0.95), (0, 0.67, 0)), canvas, parent=painting)


def add_seating(scene: Scene, oak: int) -> None:
    rug = scene.material(1, "Rug", texture=scene.texture(rug_image()))
    scene.add("Rug", quad((0.45, 0.004, 0.25), (2.4, 0, 0), (0, 0, -1.9)), rug)
    armchair = scene.add("Armchair", translation=(1.05, 0, 1.15), rotation=turn(UP, 38))
    upholstery = cushion((-0.3, 0.2, -0.38), (0.3, 0.43, 0.26), 0.06) + cushion(
        (-0.4, 0.2, 0.24), (0.4, 0.86, 0.42), 0.07
    )
    for left in (-0.43, 0.3):
        upholstery += cushion((left, 0.2, -0.36), (left + 0.13, 0.6, 0.28), 0.05)
    scene.add("Upholstery", pack(upholstery), scene.material((0.05, 0.3, 0.34), "Wool"), parent=armchair)
    scene.add("ArmchairLegs", pack(legs((-0.34, 0.34), (-0.28, 0.32), 0.21, 0.026)), oak, parent=armchair)

    table = scene.add("SideTable", translation=(0.05, 0, 0.55))
    top = post((0, 0.39, 0), 0.03, 0.38, 0.36, 40)
    scene.add("Table", pack(top + legs((-0.19, 0.19), (-0.19, 0.19), 0.39, 0.022)), oak, parent=table)
    chrome = scene.material(0.92, "Chrome", metallic=1, roughness=0.06)
    scene.add("ChromeBall", sphere(0.13), chrome, translation=(0.1, 0.55, -0.08), parent=table)
    outside = [(0.035, 0.3), (0.028, 0.25), (0.045, 0.19), (0.08, 0.13), (0.085, 0.08), (0.07, 0.03), (0.045, 0)]
    vase = turned([(0, 0.27), (0.035, 0.3)], outside, [(0.045, 0), (0, 0)])
    glaze = scene.material((0.85, 0.52, 0.05), "Glaze", roughness=0.15)
    scene.add("Vase", pack(vase), glaze, translation=(-0.17, 0.42, 0.08), parent=table)


def add_plant(scene: Scene) -> None:
    plant = scene.add("Plant", translation=(-1.55, 0, 1.5))
    rims = [(0, 0.33), (0.18, 0.33), (0.18, 0.38), (0.2, 0.38), (0.15, 0), (0, 0)]
    scene.add("Pot", pack(turned(*itertools.pairwise(rims))), scene.material(0.7, "Clay", roughness=0.6), parent=plant)
    scene.add(
        "Stem", pack(post((0, 0.33, 0), 1.1, 0.008, 0.02)), scene.material((0.13, 0.09, 0.04), "Bark"), parent=plant
    )
    side, cards = 5, []
    for i, height in enumerate(np.linspace(0.55, 1.43, side * side)):
        bearing, rise, size = 2.4 * i, 0.35 + 0.035 * i + random.uniform(-0.15, 0.15), random.uniform(0.42, 0.52)
        out, across = np.array([np.sin(bearing), 0, np.cos(bearing)]), np.array([np.cos(bearing), 0, -np.sin(bearing)])
        slopes = rise - np.linspace(0, 0.9, 5)[:, None]  # it droops toward the tip
        steps = size / 4 * (np.cos(slopes) * out + np.sin(slopes) * UP)
        spine = (np.cumsum(steps, axis=0) - steps + (0, height, 0))[::-1]
        normals = np.cross(-across, steps[::-1]) / (size / 4)
        points = spine[:, None] + np.array([0.35, -0.35])[:, None] * size * across
        cards.append(sheet(points, np.broadcast_to(normals[:, None], points.shape)))
    texture = scene.texture(np.tile(leaf_image(), (side, side, 1)))
    leaf = scene.material(1, "Leaf", roughness=0.5, texture=texture, alphaMode="MASK", doubleSided=True)
    scene.add("Leaves", side_by_side(cards, side), leaf, parent=plant)


def make_room() -> Scene:
    scene = Scene()
    paint = scene.material(0.85, "WhitePaint", roughness=0.5)
    oak = scene.material((0.42, 0.23, 0.1), "Oak", roughness=0.45)
    brass = scene.material((0.9, 0.66, 0.3), "Brass", metallic=1, roughness=0.25)
    add_shell(scene, paint)
    add_garden(scene)
    add_desk(scene, oak, brass, paint)
    add_painting(scene, oak)
    add_seating(scene, oak)
    add_plant(scene)
    scene.camera("Camera", (2.0, 1.4, -1.75), (-0.9, 1.05, 0.75), 50, aspectRatio=16 / 9)
    return scene


if __name__ == "__main__":
    make_room().write(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("room.glb"))
