"""Reads lightmap pages at the points that are seen, as an engine would, and scores them. Needs numpy alone."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gltf_builder import Array
from lightmap_files import Lightmap, bilinear

REACH = 1e-3  # metres before and behind a point, in which its triangle is looked for
SLACK = 1e-3  # of barycentric weights, so that no point falls between two triangles
FLOOR, MOST, FLAW = 0.1, 0.5, 0.25


@dataclass(frozen=True)
class Truth:
    points: Array
    toward: Array  # the way that each is looked at
    halves: Array  # irradiance from two independent sets of paths, as [half, point, RGB]

    @staticmethod
    def load(path: Path) -> "Truth":
        with np.load(path) as arrays:
            return Truth(*(arrays[name].astype(float) for name in ("points", "toward", "halves")))


@dataclass(frozen=True)
class Score:
    error: float
    flawed: float
    bias: float


@dataclass(frozen=True)
class Pages:
    images: Array  # [page, row, column, RGB], square
    corners: Array  # [triangle, corner, XYZ]
    texels: Array  # [triangle, corner, XY]
    page: Array  # [triangle]

    @staticmethod
    def load(folder: Path) -> "Pages":
        """The first anchor of a lightmap artifact."""
        baked = Lightmap(folder)
        return Pages(
            baked.irradiance[:, 0, ..., :3].astype(np.float32),
            np.concatenate([surface.points for surface in baked.surfaces]),
            np.concatenate([surface.texels for surface in baked.surfaces]),
            np.concatenate([np.full(len(surface.points), surface.page) for surface in baked.surfaces]),
        )


def nearby_pairs(corners: Array, points: Array) -> tuple[Array, Array]:
    """Each triangle with each point in its box, by a sweep along X."""
    order = points[:, 0].argsort()
    low, high = corners.min(1) - 2 * REACH, corners.max(1) + 2 * REACH
    first, last = (np.searchsorted(points[order, 0], side[:, 0]) for side in (low, high))
    pairs = []
    for some in np.array_split(np.arange(len(corners)), 1 + (last - first).sum() // 1_000_000):
        counts = (last - first)[some]
        triangle = some.repeat(counts)
        point = order[np.arange(len(triangle)) + (last[some] - counts.cumsum()).repeat(counts)]
        inside = ((low[triangle] <= points[point]) & (points[point] <= high[triangle])).all(1)
        pairs.append(np.stack([triangle[inside], point[inside]]))
    triangle, point = np.hstack(pairs)
    return triangle, point


def first_met(corners: Array, truth: Truth) -> tuple[Array, Array, Array]:
    """The points that lie on a triangle, the triangle that each one's line of sight meets first, and its weights."""
    triangle, point = nearby_pairs(corners, truth.points)
    a, b, c = corners[triangle].swapaxes(0, 1)
    frames = np.stack([b - a, c - a, -truth.toward[point]], axis=-1)
    crossed = np.flatnonzero(abs(np.linalg.det(frames)) > 1e-18)
    u, v, distance = np.linalg.solve(frames[crossed], (truth.points[point] - a)[crossed, :, None])[..., 0].T
    weights = np.stack([1 - u - v, u, v], axis=-1)
    met = np.flatnonzero((weights.min(1) > -SLACK) & (abs(distance) < REACH))
    met = met[distance[met].argsort(kind="stable")]
    found, first = np.unique(point[crossed[met]], return_index=True)
    return found, triangle[crossed[met[first]]], weights[met[first]]


def light_at(pages: Pages, truth: Truth) -> Array:
    """Black where the lightmap has no triangle."""
    point, triangle, weights = first_met(pages.corners, truth)
    texels, light = np.einsum("pk,pkx->px", weights, pages.texels[triangle]), np.zeros_like(truth.points)
    for number, image in enumerate(pages.images):
        here = pages.page[triangle] == number
        light[point[here]] = bilinear(image, texels[here])
    return light


def misses(light: Array, truth: Truth) -> tuple[Array, Array]:
    """Of the light, and of the truth itself, relative to each point's level."""
    halves = truth.halves.sum(-1)
    true = halves.mean(0)
    level = true + FLOOR * np.median(true)
    return (light.sum(-1) - true) / level, (halves[0] - true) / level


def score(pages: Pages, truth: Truth) -> Score:
    return score_light(light_at(pages, truth), truth)


def score_light(light: Array, truth: Truth) -> Score:
    miss, noise = misses(light, truth)
    squared, own = (float(np.mean(values.clip(-MOST, MOST) ** 2)) for values in (miss, noise))
    return Score(max(squared - own, 0) ** 0.5, float(np.mean(abs(miss) > FLAW)), float(np.median(miss)))
