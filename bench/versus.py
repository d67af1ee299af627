"""Bakes with Kiln and with each peer, and compares their times at equal error."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from gltf_builder import Array

from bench import error, peers
from bench.peers.task import SEEDS, Light, Target, Traced
from bench.session import Bench, Failed, Json, fastest
from bench.setups import Setup
from bench.table import Peer, Row

ONE_ANCHOR = [(12,)]
ONE_AND_FOUR = [(12,), (8, 12, 16, 19)]


@dataclass(frozen=True)
class Samples:
    kiln: int
    cycles: int
    mitsuba: int


@dataclass(frozen=True)
class Elements:
    """What the peers trace of a bake, and what of that is compared."""

    target: Target
    ours: Array  # indices into Kiln's elements
    theirs: Array  # the same elements among the target's
    groups: Array  # the same again: which of them share a level
    share: float = 1  # of the whole job that the target is


class Baker(ABC):
    """One kind of artifact, at one size."""

    @abstractmethod
    def describe(self, bench: Bench) -> str: ...

    @abstractmethod
    def tables(self, bench: Bench, samples: int) -> Json:
        """Its part of the recipe."""

    @abstractmethod
    def read(self, bench: Bench) -> Array:
        """The light of the last bake, as [anchor, ..., RGB]."""

    @abstractmethod
    def elements(self, bench: Bench) -> Elements:
        """Called after the last bake."""

    def lights(self, bench: Bench, setup: Setup, hours: Sequence[int]) -> list[Light]:
        return [setup.light(bench, hour) for hour in hours]


def summed(light: Array) -> Array:
    """R + G + B; numpy's own sum is slow along so short an axis."""
    return np.asarray(light[..., 0].astype(np.float32) + light[..., 1] + light[..., 2])


def versus(
    bench: Bench, setup: Setup, baker: Baker, samples: Samples, anchor_sets: Sequence[Sequence[int]]
) -> Iterator[Row]:
    """A row for each set of hours. The last set holds all of the others, and the peers trace it once."""
    keys = setup.set_up(bench) | baker.tables(bench, samples.kiln)
    bakes = []
    for hours in anchor_sets:
        costs, light = [], []
        for seed in SEEDS:
            bench.write_recipe(anchors=hours, samples=samples.kiln, seed=seed, **keys)
            costs.append(bench.bake())
            light.append(summed(baker.read(bench)).reshape(len(hours), -1))
        bakes.append((fastest(costs), np.array(light)))
    all_hours, description = anchor_sets[-1], baker.describe(bench)
    lights, elements = baker.lights(bench, setup, all_hours), baker.elements(bench)

    traced: list[tuple[Traced, float]] = []
    absent = []
    for name in peers.chosen(bench):
        if name != "mitsuba" and not setup.for_cycles:
            absent.append(Peer(peers.PEERS[name], note="not run: importing the scene takes it minutes"))
            continue
        try:
            count = samples.mitsuba if name == "mitsuba" else samples.cycles
            traced.append(peers.trace(bench, name, elements.target, lights, count))
        except Failed as reason:
            absent.append(Peer(peers.PEERS[name], note=f"not run: {reason}"))
    theirs = [summed(result.light)[..., elements.theirs] for result, _ in traced]

    for hours, (cost, ours) in zip(anchor_sets, bakes, strict=True):
        picked = [all_hours.index(hour) for hour in hours]
        errors = error.measure(ours[..., elements.ours], [light[:, picked] for light in theirs], elements.groups)
        ran = []
        for (result, megabytes), variance, bias in zip(traced, errors.peer_variances, errors.biases, strict=True):
            seconds = float(result.seconds[:, picked].min(0).sum()) / elements.share
            ratio = seconds * variance / (cost.seconds * errors.ours)
            timed = Peer(result.name, seconds, megabytes, variance**0.5, bias, ratio)
            ran.append(timed if seconds > 0 else replace(timed, seconds=None, ratio=None, note="too short to time"))
        anchors = f"{len(hours)} anchor{'s' * (len(hours) > 1)}"
        yield cost.row(
            f"{setup.title}: {description}, {samples.kiln} samples, {anchors}",
            error=errors.ours**0.5,
            note=f"noise {errors.variance**0.5:.1%}",
            peers=ran + absent,
        )
