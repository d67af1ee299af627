from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from artifacts import read_probes
from gltf_builder import Array

from bench.peers.task import Target
from bench.session import Bench, Json
from bench.versus import Baker, Elements


def volume(low: Sequence[float], high: Sequence[float], spacing: float, name: str = "main") -> Json:
    return {"name": name, "min": low, "max": high, "spacing": spacing}


@dataclass(frozen=True)
class Probes(Baker):
    low: Sequence[float]
    high: Sequence[float]
    spacing: float
    traced: int  # by a peer: a few probes with many paths come nearer to Kiln's error than all of them with few

    def describe(self, bench: Bench) -> str:
        return f"{len(read_probes(bench.out).enabled):,} probes"

    def tables(self, bench: Bench, samples: int) -> Json:
        steps = np.rint(np.subtract(self.high, self.low) / self.spacing)
        middle = [self.low + self.spacing * (steps * share).round() for share in (0.3, 0.7)]
        low, high = (corner.tolist() for corner in middle) if bench.options.quick else (self.low, self.high)
        return {"volumes": [volume(low, high, self.spacing)]}

    def read(self, bench: Bench) -> Array:
        return np.asarray(read_probes(bench.out).lobes)

    def elements(self, bench: Bench) -> Elements:
        probes = read_probes(bench.out)
        in_place = np.flatnonzero(probes.enabled & ~probes.offsets.any(-1))
        chosen = np.sort(np.random.default_rng(1).permutation(in_place)[: bench.side(self.traced)])
        target = Target("probes", str(bench.folder / "scene.glb"), arrays={"origin": probes.positions[chosen]})
        lobes = np.arange(6 * len(chosen))
        return Elements(
            target, 6 * chosen[lobes // 6] + lobes % 6, lobes, lobes // 6, len(chosen) / probes.enabled.sum()
        )
