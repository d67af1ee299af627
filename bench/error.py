"""The one measure of error. Light comes as R + G + B, in arrays of [seed, anchor, element] with two seeds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from gltf_builder import Array

BLOCK = 8


def blocks(shape: Sequence[int]) -> Array:
    """For images of [..., row, column], flattened: the number of each texel's block."""
    *images, rows, columns = shape
    down, across = -(-rows // BLOCK), -(-columns // BLOCK)
    within = np.arange(rows)[:, None] // BLOCK * across + np.arange(columns) // BLOCK
    return (np.arange(int(np.prod(images)))[:, None, None] * down * across + within).ravel()


def local_level(light: Array, groups: Array) -> Array:
    """The mean of each element's group, plus 5% of the anchor's, so that dark corners do not count for everything."""
    sizes = np.maximum(np.bincount(groups), 1)
    levels = [(np.bincount(groups, anchor) / sizes)[groups] + 0.05 * anchor.mean() for anchor in light.mean(0)]
    return np.array(levels, np.float32)


@dataclass(frozen=True)
class Errors:
    """Mean squares, relative to the local level."""

    variance: float
    disagreement: float
    peer_variances: list[float]
    biases: list[float]

    @property
    def ours(self) -> float:
        return self.variance + self.disagreement


def measure(ours: Array, peers: Sequence[Array], groups: Array) -> Errors:
    level = local_level(ours, groups)

    def variance(pair: Array) -> float:
        return float(np.mean(((pair[0] - pair[1]) / level) ** 2, dtype=float) / 2)

    variances, disagreement = [variance(peer) for peer in peers], 0.0
    if peers:
        weights = [1 / each / sum(1 / other for other in variances) for each in variances]
        pooled = sum((weight * peer for weight, peer in zip(weights, peers, strict=True)), np.zeros_like(ours))
        # In a product of two independent differences the noise cancels, and the squared disagreement remains.
        products = ((ours[0] - pooled[i]) * (ours[1] - pooled[1 - i]) / level**2 for i in (0, 1))
        disagreement = max(float(np.mean([product.mean(dtype=float) for product in products])), 0)
    biases = [float(ours.sum(dtype=float) / peer.sum(dtype=float) - 1) for peer in peers]
    return Errors(variance(ours), disagreement, variances, biases)
