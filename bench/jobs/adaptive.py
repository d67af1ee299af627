"""Adaptive volumes: as a player sees them beside a dense grid, and over a whole town."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from room_light import room_errors
from town import town

from bench.bakers.probes import volume
from bench.jobs.baked import size_of
from bench.seen.cases import CASES, Case
from bench.seen.score import Truth, score_light
from bench.session import BOTH, Bench, Job, Json
from bench.table import Peer, Row, duration

SAMPLES, DENSE_PROBES = 16, 10_000


def dense_grid(truth: Truth) -> Json:
    """Around the seen points alone, which the adaptive volume is not told."""
    low, high = truth.points.min(0), truth.points.max(0)
    spacing = np.ceil(32 * (np.prod(high - low) / DENSE_PROBES) ** (1 / 3)) / 32
    ends = (np.floor(low / spacing - 0.5) + 0.5) * spacing, (np.ceil(high / spacing - 0.5) + 0.5) * spacing
    return volume(ends[0].tolist(), ends[1].tolist(), float(spacing))


def seen_row(bench: Bench, case: Case, keys: Json, truth: Truth, table: Json) -> Row:
    bench.write_recipe(**{**keys, "samples": SAMPLES}, volumes=[table])
    cost = bench.bake()
    sampling = float(bench.program("seen_probes", ".", bench.out, "points.bin", "light.bin").printed)
    found = score_light(np.fromfile(bench.folder / "light.bin", "f4").reshape(-1, 3), truth)
    note = (
        f"flawed {found.flawed:.1%}, {size_of(bench.out)}, {duration(cost.processor_seconds)} of processor time, "
        f"{sampling * 1e9:.0f} ns a sample"
    )
    return cost.row(f"{case.setup.title}: an adaptive volume", error=found.error, note=note)


def seen(case: Case, bench: Bench) -> Iterator[Row]:
    keys = case.set_up(bench)
    truth = Truth.load(case.truth_file(bench))
    np.hstack([truth.points, truth.toward]).astype("f4").tofile(bench.folder / "points.bin")
    own, dense = (seen_row(bench, case, keys, truth, table) for table in ({"name": "main"}, dense_grid(truth)))
    yield replace(own, peers=[Peer("A dense grid", dense.seconds, error=dense.error, note=dense.note)])


def whole_town(bench: Bench) -> Iterator[Row]:
    scene, rooms = town(10 if bench.options.quick else 100)
    scene.write(bench.folder / "scene.glb")
    bench.kiln("init", "scene.glb")
    cost, baked = bench.bake(), bench.out / "main"
    device = bench.pick("cpu", bench.options.gpu)
    errors, leaks = room_errors(bench.options.build / "kiln", bench.folder, baked, rooms, device)
    _, near, far = map(float, bench.program("readers", "probes", baked).printed.split())
    yield cost.row(
        f"`init`'s recipe for {rooms[-1].building + 1} furnished buildings on 2 km of land",
        note=f"{size_of(baked)} of probes; the median room is {np.median(errors):.1%} off "
        f"and the worst {max(errors):.1%}; closets hold at most {max(leaks):.2%} of the sky's light; "
        f"{near * 1e9:.0f} to {far * 1e9:.0f} ns a sample",
    )


JOBS = [
    *(Job(f"adaptive-{case.name}", partial(seen, case), BOTH, on_request=True) for case in CASES),
    Job("adaptive-town", whole_town, BOTH, on_request=True),
]
