"""How time and memory grow with emitters, copies, probes and anchors."""

import shutil
from collections.abc import Iterator

import numpy as np
from artifacts import read_probes
from gltf_builder import Scene, box, sphere

from bench import ROOT, error, models
from bench.bakers.probes import volume
from bench.peers.task import SEEDS
from bench.session import Bench, Job, fastest
from bench.setups import DARK
from bench.table import Row


def emitters(bench: Bench) -> Iterator[Row]:
    """Spheres of the same total power under the ceiling of a room."""
    models.alone(box((-6, 0, -6), (6, 4, 6), inward=True), 0.5).write(bench.folder / "scene.glb")
    for count in (5, 500):
        places = np.random.default_rng(1).uniform((-5.5, 3.4, -5.5), (5.5, 3.9, 5.5), (count, 3)).tolist()
        lamps = [{"position": at, "radius": 0.02, "color": [1, 1, 1], "intensity": 50 / count} for at in places]
        costs, light = [], []
        for seed in SEEDS:
            bench.write_recipe(
                samples=64, seed=seed, emitter=lamps, volumes=[volume([-4, 0.5, -4], [4, 2.5, 4], 2)], **DARK
            )
            costs.append(bench.bake())
            light.append(read_probes(bench.out).lobes.sum(-1).reshape(1, -1))
        noise = error.measure(np.array(light), [], np.arange(light[0].size) // 6).variance ** 0.5
        yield fastest(costs).row(
            f"A closed room with {count} emitters: 50 probes, 64 samples", note=f"noise {noise:.1%}"
        )


def copies(bench: Bench) -> Iterator[Row]:
    for shape, side in (
        (sphere(0.4, segments=318), bench.side(100)),
        (box((0, 0, 0), (0.5, 0.5, 0.5)), bench.side(317)),
    ):
        scene = Scene()
        mesh = scene.mesh((shape, scene.lambert(0.5)))
        for index in range(side * side):
            scene.add(f"Copy {index}", mesh=mesh, translation=(index % side - side // 2, 0, index // side - side // 2))
        scene.write(bench.folder / "scene.glb")
        bench.write_recipe(samples=16, drop_degenerate=True, volumes=[volume([-5, 1, -5], [5, 1, 5], 1)])
        yield bench.bake().row(f"{side * side:,} copies of {len(shape.triangles):,} triangles: 121 probes, 16 samples")


def volumes(bench: Bench) -> Iterator[Row]:
    shutil.copy(ROOT / "examples/room/room.glb", bench.folder / "scene.glb")
    for columns, anchors in ((3, 3), (30, 3), (3, 30)):
        reach, hours = 0.0625 * (columns - 1), [7 + 10 * i / anchors for i in range(anchors)]
        bench.write_recipe(samples=4, anchors=hours, volumes=[volume([-reach, 1.5, 0], [reach, 1.75, 0.5], 0.125)])
        yield bench.bake().row(f"The example room: {15 * columns} probes, 4 samples, {anchors} anchors")


JOBS = [Job("growth-emitters", emitters), Job("growth-copies", copies), Job("growth-volumes", volumes, on_request=True)]
