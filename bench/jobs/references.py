"""Checks the peers' set-up against probes that Cycles baked at 32,768 paths a lobe, outside these benchmarks."""

import json
from collections.abc import Iterator

import numpy as np
from artifacts import read_probes

from bench import peers, setups
from bench.bakers.probes import volume
from bench.peers.task import Target
from bench.session import Bench, Job
from bench.table import Peer, Row


def references(bench: Bench) -> Iterator[Row]:
    for name, setup in (("sponza", setups.SPONZA), ("grey_white_room", setups.ROOM)):
        case = json.loads(bench.data(f"cases/probes/{name}.json").read_text())
        stored = np.load(bench.data(f"cases/probes/{name}.npz"))["reference"]
        spacing = case["spacing"] * case["stride"]
        high = (case["min"] + spacing * (np.array(stored.shape[3:0:-1]) - 1)).tolist()
        setup.set_up(bench)
        bench.write_recipe(anchors=case["hours"], samples=16, volumes=[volume(case["min"], high, spacing)])
        cost, probes = bench.bake(), read_probes(bench.out)
        in_place = probes.enabled & ~probes.offsets.any(-1)
        expected = stored.reshape(probes.lobes.shape)[:, in_place].sum(dtype=float)
        target = Target("probes", str(bench.folder / "scene.glb"), arrays={"origin": probes.positions[in_place]})
        lights, found = [setup.light(bench, hour) for hour in case["hours"]], []
        for peer in peers.chosen(bench):
            traced, _ = peers.trace(bench, peer, target, lights, bench.side(16384 if peer == "mitsuba" else 1024))
            found.append(Peer(traced.name, note=f"{traced.light.mean(0).sum(dtype=float) / expected - 1:+.2%} from it"))
        note = f"{probes.lobes[:, in_place].sum() / expected - 1:+.2%} from the reference"
        yield cost.row(f"{setup.title}: {in_place.sum()} probes, 3 anchors", note=note, peers=found)


JOBS = [Job("references", references, on_request=True)]
