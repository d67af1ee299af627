"""Furnished buildings, far apart on rolling land.

    scene, rooms = town(100)
    scene.write(folder / "town.glb")

A building has three or four rooms, on one storey or two, and a sealed closet built on at the back. Rooms have open
windows and doorways, and about half of them a lamp. The first buildings are the same whatever the count and extent,
but for where they stand.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from gltf_builder import Array, Geometry, Scene, box, lathe, merge, sheet, sphere, turn
from numpy.typing import ArrayLike

OUTER_WALL, INNER_WALL, SLAB, HEIGHT = 0.3, 0.15, 0.25, 2.8
CLOSET = np.array([1.6, 2.4, 1.4])
DOOR, WINDOW = (1.0, 0.0, 2.1), (1.4, 0.9, 2.1)  # width, bottom and top
STAIR_WIDTH, STAIR_LENGTH, STEPS = 0.9, 3.6, 14
LAMP_CANDELAS = 4

Hole = tuple[float, float, float, float]  # start and end along the wall, bottom and top


@dataclass(frozen=True)
class Room:
    """`low` and `high` are its inner corners in the frame of its building, which is turned about +Y."""

    building: int
    storey: int
    light: str  # "lamp", "daylight", or "none" for a closet
    low: Array
    high: Array
    origin: Array
    degrees: float

    def to_world(self, points: ArrayLike) -> Array:
        cos, sin = np.cos(np.radians(self.degrees)), np.sin(np.radians(self.degrees))
        return np.asarray(np.asarray(points) @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]]) + self.origin)

    def at(self, shares: ArrayLike) -> Array:
        """The points at these shares of its width, height and depth. No furniture is over 0.7 of the height."""
        return self.to_world(self.low + np.asarray(shares) * (self.high - self.low))

    @property
    def center(self) -> Array:
        """In free space."""
        return self.at((0.5, 0.5, 0.5))

    @property
    def bounds(self) -> tuple[Array, Array]:
        """The least box along the world's axes that holds it."""
        corners = self.at(list(np.ndindex(2, 2, 2)))
        return corners.min(axis=0), corners.max(axis=0)


def land_height(x: Any, z: Any) -> Any:
    return 6 * np.sin(x / 170) * np.cos(z / 210) + 2 * np.sin(x / 61 + z / 83)


def land(extent: float) -> Geometry:
    steps = np.linspace(-extent / 2, extent / 2, max(round(extent / 16), 4) + 1)
    x, z = np.meshgrid(steps, steps)
    y = land_height(x, z)
    normals = np.stack([y - land_height(x + 1, z), np.ones_like(y), y - land_height(x, z + 1)], axis=-1)
    return sheet(np.stack([x, y, z], axis=-1), normals / np.linalg.norm(normals, axis=-1, keepdims=True))


def wall(low: ArrayLike, high: ArrayLike, along: int, holes: list[Hole]) -> list[Geometry]:
    """Boxes that abut, around holes whose heights count from the wall's foot."""
    low, high = np.array(low, float), np.array(high, float)

    def piece(start: float, end: float, bottom: float, top: float) -> Geometry:
        a, b = low.copy(), high.copy()
        a[along], b[along], a[1], b[1] = start, end, low[1] + bottom, low[1] + top
        return box(a, b)

    height = high[1] - low[1]
    edges = [low[along], *(edge for hole in sorted(holes) for edge in hole[:2]), high[along]]
    pieces = [piece(start, end, 0, height) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    pieces += [piece(start, end, 0, bottom) for start, end, bottom, _ in holes if bottom > 0]
    return pieces + [piece(start, end, top, height) for start, end, _, top in holes]


def hole(middle: float, kind: tuple[float, float, float]) -> Hole:
    return middle - kind[0] / 2, middle + kind[0] / 2, kind[1], kind[2]


def spans(length: float, cut: float | None) -> list[tuple[float, float]]:
    """What an inner wall, if there is one, leaves of a length."""
    return [(0, length)] if cut is None else [(0, cut - INNER_WALL / 2), (cut + INNER_WALL / 2, length)]


def storey(width: float, depth: float, floor: float, cut: float, crosscuts: list[float | None]):
    """Walls, and the corners of the rooms: two wings that meet at x = `cut`, each perhaps parted at some z."""
    top, thick, half = floor + HEIGHT, OUTER_WALL, INNER_WALL / 2
    wings = spans(width, cut)
    middles = [sum(wing) / 2 for wing in wings]
    front = [hole(middles[0], WINDOW if floor else DOOR), hole(middles[1], WINDOW)]
    walls = wall((-thick, floor, depth), (width + thick, top, depth + thick), 0, front)
    walls += wall((-thick, floor, -thick), (width + thick, top, 0), 0, [hole(middles[1], WINDOW)])
    walls += wall((cut - half, floor, 0), (cut + half, top, depth), 2, [hole(depth - 1.6, DOOR)])
    rooms = []
    for (left, right), crosscut, outside in zip(wings, crosscuts, (-thick, width), strict=True):
        parts = spans(depth, crosscut)
        windows = [hole(sum(part) / 2, WINDOW) for part in parts]
        walls += wall((outside, floor, 0), (outside + thick, top, depth), 2, windows)
        for (_, start), (end, _) in pairwise(parts):
            walls += wall((left, floor, start), (right, top, end), 0, [hole((left + right) / 2, DOOR)])
        rooms += [(np.array([left, floor, back]), np.array([right, top, near])) for back, near in parts]
    return walls, rooms


def closet():
    """Its walls and roof, behind the left wing, and its corners."""
    low = np.array([0.5, 0, -OUTER_WALL - CLOSET[2]])
    high, thick = low + CLOSET, OUTER_WALL
    left, right, back = low[0] - thick, high[0] + thick, low[2] - thick
    walls = [
        box((left, 0, back), (low[0], high[1], high[2])),
        box((high[0], 0, back), (right, high[1], high[2])),
        box((low[0], 0, back), (high[0], high[1], low[2])),
        box((left, high[1], back), (right, high[1] + SLAB, high[2])),
    ]
    return walls, (low, high)


def stairs_and_slab(width: float, depth: float) -> list[Geometry]:
    """A flight along the back wall of the left wing, and the upper floor with a well for it."""
    thick, rise, tread = OUTER_WALL, (HEIGHT + SLAB) / STEPS, STAIR_LENGTH / STEPS
    steps = [box((i * tread, i * rise, 0), ((i + 1) * tread, (i + 1) * rise, STAIR_WIDTH)) for i in range(STEPS)]
    parts = [
        (-thick, -thick, width + thick, 0),
        (-thick, 0, 0, STAIR_WIDTH),
        (STAIR_LENGTH, 0, width + thick, STAIR_WIDTH),
        (-thick, STAIR_WIDTH, width + thick, depth + thick),
    ]
    return steps + [box((x0, HEIGHT, z0), (x1, HEIGHT + SLAB, z1)) for x0, z0, x1, z1 in parts]


def legs(x: float, z: float, height: float) -> list[Geometry]:
    y = np.linspace(height, 0, 7)
    leg = lathe(np.stack([0.025 + 0.008 * np.cos(25 * y), y], axis=-1), 8)
    return [leg.moved((a, 0, b)) for a in (-x, x) for b in (-z, z)]


def furniture(scene: Scene) -> dict[str, int]:
    """Meshes that stand on y = 0 and face +Z."""
    wood, cloth, glaze = scene.lambert((0.4, 0.25, 0.12)), scene.lambert((0.2, 0.3, 0.5)), scene.material(roughness=0.2)
    table = merge([box((-0.6, 0.72, -0.4), (0.6, 0.76, 0.4)), *legs(0.52, 0.32, 0.72)])
    seat, back = box((-0.2, 0.42, -0.2), (0.2, 0.46, 0.2)), box((-0.2, 0.46, -0.2), (0.2, 0.9, -0.16))
    y = np.linspace(0.3, 0, 12)
    vase = lathe([(0, 0.3), *np.stack([0.07 + 0.03 * np.sin(18 * y), y], axis=-1)], 24).moved((0, 0.76, 0))
    cushions = [sphere(0.18, (x, 0.58, -0.05), segments=16) for x in (-0.4, 0.4)]
    sofa = merge([box((-0.8, 0, -0.2), (0.8, 0.42, 0.4)), box((-0.8, 0, -0.4), (0.8, 0.85, -0.2)), *cushions])
    return {
        "Table": scene.mesh((table, wood), (vase, glaze), name="Table"),
        "Chair": scene.mesh((merge([seat, back, *legs(0.16, 0.16, 0.42)]), wood), name="Chair"),
        "Sofa": scene.mesh((sofa, cloth), name="Sofa"),
        "Cupboard": scene.mesh((box((-0.45, 0, -0.25), (0.45, 1.9, 0.25)), wood), name="Cupboard"),
    }


def furnish(scene: Scene, meshes: dict[str, int], parent: int, name: str, room: Room) -> None:
    (left, floor, back), (right, ceiling, front) = room.low, room.high
    x, z = (left + right) / 2, (back + front) / 2
    places = [
        ("Table", x + 0.3, z, 0),
        ("Chair", x - 0.55, z, 90),
        ("Chair", x + 1.15, z, -90),
        ("Sofa", left + 0.95, front - 0.45, 180),
        ("Cupboard", right - 0.5, front - 0.3, 180),
    ]
    for i, (kind, a, b, degrees) in enumerate(places):
        pose = {"translation": (a, floor, b), "rotation": turn((0, 1, 0), degrees)}
        scene.add(f"{kind} {name}.{i}", parent=parent, mesh=meshes[kind], **pose)
    if room.light == "lamp":
        scene.light(f"Lamp {name}", "point", LAMP_CANDELAS, parent=parent, translation=(x, ceiling - 0.4, z))


def plan(number: int, random: np.random.Generator):
    """The walls, the floors, and each room's storey and corners, with the closet last."""
    width, depth = random.uniform(10, 13), random.uniform(7.5, 9)
    cut, thick = width * random.uniform(0.47, 0.55), OUTER_WALL
    left, right = depth * random.uniform(0.45, 0.55, 2)
    storeys: list[list[float | None]] = [[[None, right]], [[None, None]] * 2, [[left, right]]][number % 3]
    walls, sealed = closet()
    floors = [box((-thick, -2, sealed[0][2] - thick), (width + thick, 0, depth + thick))]
    rooms = []
    for level, crosscuts in enumerate(storeys):
        more_walls, corners = storey(width, depth, level * (HEIGHT + SLAB), cut, crosscuts)
        walls += more_walls
        rooms += [(level, *pair) for pair in corners]
    if len(storeys) > 1:
        floors += stairs_and_slab(width, depth)
    roof = len(storeys) * (HEIGHT + SLAB)
    walls.append(box((-thick, roof - SLAB, -thick), (width + thick, roof, depth + thick)))
    return merge(walls), merge(floors), [*rooms, (0, *sealed)]


def town(buildings: int = 100, extent: float = 2000) -> tuple[Scene, list[Room]]:
    """Every third building, from the second, has two storeys, and every fourth, from the third, is turned off the axes.

    They stand apart if `extent` is at least 60 m times the root of their number.
    """
    scene, rooms = Scene(), []
    scene.add("Land", land(extent), scene.lambert((0.2, 0.28, 0.12)))
    plaster, boards, meshes = scene.lambert(0.7), scene.lambert((0.45, 0.3, 0.2)), furniture(scene)
    columns = int(np.ceil(np.sqrt(buildings)))
    for number in range(buildings):
        random = np.random.default_rng(number)
        walls, floors, corners = plan(number, random)
        plot = np.array([number % columns, number // columns]) + random.uniform(0.3, 0.7, 2)
        x, z = (plot / columns - 0.5) * extent
        degrees = random.uniform(15, 75) if number % 4 == 2 else 90.0 * random.integers(4)
        around = np.linspace(-16, 16, 9)
        origin = np.array([x, land_height(*np.meshgrid(x + around, z + around)).max() + 0.15, z])
        parent = scene.add(f"Building {number}", translation=origin, rotation=turn((0, 1, 0), degrees))
        scene.add(f"Walls {number}", walls, plaster, parent=parent)
        scene.add(f"Floors {number}", floors, boards, parent=parent)
        for i, (level, low, high) in enumerate(corners):
            light = "none" if i == len(corners) - 1 else ("lamp", "daylight")[(number + i) % 2]
            rooms.append(Room(number, level, light, low, high, origin, degrees))
            if light != "none":
                furnish(scene, meshes, parent, f"{number}.{i}", rooms[-1])
    return scene, rooms
