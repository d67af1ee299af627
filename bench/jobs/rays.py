"""Rays alone, and how rays and bakes speed up with threads."""

import json
import os
from collections.abc import Iterator

from bench import setups
from bench.bakers.probes import volume
from bench.jobs.light import ATRIUM, Box
from bench.session import BOTH, Bench, Job, Json, best_of
from bench.table import Peer, Row

SCENES: dict[str, tuple[str, Box]] = {
    "Sponza": ("sponza", ATRIUM),
    "The Grey & White Room": ("grey_white_room", ((0.6, 0.4, -3), (4.2, 2.4, -0.8))),
    "The Wooden Staircase": ("wooden_staircase", ((-1.4, 0.4, -4.8), (2.1, 6, -1.1))),
}


def trace(bench: Bench, title: str, count: int, threads: int) -> Json:
    """Millions of rays a second."""
    name, box = SCENES[title]
    corners = (",".join(map(str, corner)) for corner in box)
    program, scene = bench.options.build / "bench/bench_rays", bench.data(f"data/scenes/{name}.glb")
    device = bench.pick("cpu", bench.options.gpu)
    cost = bench.run(program, scene, device, count, *corners, env={"OMP_NUM_THREADS": str(threads)})
    return dict(json.loads(cost.printed))


def rays(bench: Bench) -> Iterator[Row]:
    count = bench.side(bench.pick(1 << 20, 1 << 23))
    for title in SCENES:
        rates = trace(bench, title, count, bench.pick(1, len(os.sched_getaffinity(0))))
        embree = Peer("Embree", note=f"{rates['embree']:.1f} Mrays/s", ratio=rates["kiln"] / rates["embree"])
        yield Row(
            f"{title}: closest hits and normals of {count:,} bake rays{bench.pick(', 1 thread', '')}",
            note=f"{rates['kiln']:,.1f} Mrays/s, {rates['agreeing']:.3%} the same as Embree's",
            peers=bench.pick([embree], []),
        )


def threads(bench: Bench) -> Iterator[Row]:
    cores = len(os.sched_getaffinity(0))
    one, every = (trace(bench, "Sponza", bench.side(count << 18), count) for count in (1, cores))
    yield Row(
        f"Sponza: bake rays on {cores} threads",
        note=f"{every['kiln'] / one['kiln']:.1f} times as fast as on 1",
        peers=[Peer("Embree", note=f"{every['embree'] / one['embree']:.1f} times")],
    )
    keys = {"anchors": [8, 12, 16], "volumes": [volume(*ATRIUM, 0.75)], **setups.SPONZA.set_up(bench)}
    for samples in map(bench.side, (16, 64)):
        bench.write_recipe(samples=samples, **keys)
        alone, together = bench.bake("--threads", 1), best_of(3, lambda: bench.bake("--threads", cores))
        yield together.row(
            f"Sponza: 2,508 probes, {samples} samples, 3 anchors, on {cores} threads",
            note=f"{alone.seconds / together.seconds:.1f} times as fast as on 1",
        )


JOBS = [Job("rays", rays, BOTH), Job("threads", threads, on_request=True)]
