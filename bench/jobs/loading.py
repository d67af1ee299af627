"""Loading glTF: the command's time is that of `kiln check`, and the call's that of kiln_model_open()."""

from collections.abc import Iterator
from dataclasses import replace

from gltf_builder import Scene, ground

from bench import models, peers
from bench.bakers.probes import volume
from bench.jobs.bakes import setup_outside
from bench.session import Bench, Failed, Job
from bench.table import Peer, Row


def blender_imports(bench: Bench, ours: float) -> Iterator[Peer]:
    for peer in (name for name in bench.options.peers if name != "mitsuba"):  # which does not read glTF
        try:
            peers.run_module(bench, peer, "cycles_import")
            version, seconds = (bench.folder / "imported").read_text().split()
            yield Peer(f"Blender {version}", float(seconds), ratio=float(seconds) / ours)
        except Failed as reason:
            yield Peer(peer, note=f"not run: {reason}")


def loaded(bench: Bench, title: str, beside_blender: bool = False) -> Row:
    bench.write_recipe(samples=1, volumes=[volume([0, 2, 0], [0, 2, 0], 1)])
    seconds = min(bench.call("model", "scene.glb") for _ in range(2))
    cost = replace(bench.kiln("check", "--scene", "."), call_seconds=seconds)
    return cost.row(title, peers=list(blender_imports(bench, cost.seconds)) if beside_blender else [])


def load(bench: Bench) -> Iterator[Row]:
    models.alone(ground(1), 0.5).write(bench.folder / "scene.glb")
    yield loaded(bench, "Two triangles")
    for meshes, cuts in ((1, bench.side(2237)), (bench.side(10_000), 23)):
        scene, tile = Scene(), ground(1, cuts=cuts)
        for number in range(meshes):
            scene.add(f"Tile{number}", tile, translation=(number, 0, 0))
        scene.write(bench.folder / "scene.glb")
        yield loaded(bench, f"{meshes * len(tile.triangles):,} triangles in {meshes:,} mesh{'es' * (meshes > 1)}")
    setup_outside(bench, "sponza")
    yield loaded(bench, "Sponza, textured", beside_blender=True)


JOBS = [Job("load", load)]
