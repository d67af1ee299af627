"""How evenly shards share a bake, and what each repeats. Times are processor seconds on one thread."""

import shutil
from collections.abc import Iterator
from dataclasses import replace

from bench import ROOT
from bench.bakers.probes import volume
from bench.session import Bench, Job
from bench.table import Row

COUNT = 3


def shards(bench: Bench) -> Iterator[Row]:
    shutil.copy(ROOT / "examples/room/room.glb", bench.folder / "scene.glb")
    high = [0.25, 0.5 if bench.options.quick else 2.5, 2]
    bench.write_recipe(samples=16, volumes=[volume([-2.5, 0.25, -2], high, 0.25)])
    alone = bench.bake("--threads", 1)
    shutil.rmtree(bench.out.parent)
    each = []
    for shard in range(COUNT):
        for light in bench.folder.glob("tmp/**/*.radiance"):  # shards that start together cannot reuse each other's
            light.unlink()
        each.append(bench.bake_again("--threads", 1, "--shard", f"{shard}/{COUNT}").processor_seconds)
    whole, assembly = alone.processor_seconds, bench.bake_again("--threads", 1).processor_seconds
    repeated = (sum(each) + assembly - whole) / (COUNT - 1)
    note = (
        f"{COUNT} shards of {min(each):.1f} to {max(each):.1f} s, assembly {assembly:.2f} s, serial share "
        f"{(repeated + assembly) / whole:.0%}, {whole / (max(each) + assembly):.1f} times as fast"
    )
    yield replace(alone, seconds=whole, call_seconds=None).row("The example room: probes, 16 samples", note=note)


JOBS = [Job("shards", shards, on_request=True)]
