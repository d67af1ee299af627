"""Whole bakes that have no peer here: the smallest, an unchanged one, and scenes with their own materials."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from unittest import mock

from gltf_builder import ground

from bench import ROOT, models
from bench.bakers.probes import volume
from bench.bakers.views import Prop, reflection, write_scene_file
from bench.jobs.light import IN_THE_ROOM, ROOM_CAMERA
from bench.session import BOTH, Bench, Job, Json, best_of
from bench.setups import outside_scene
from bench.table import Row

FOUR_ANCHORS = [8, 12, 16, 19]
SHADER = ROOT / "examples/room/sunlit.sl"


def setup_outside(bench: Bench, name: str) -> None:
    outside_scene(name, bench).write(bench.folder / "scene.glb")


def shader_texture(bench: Bench, node: str, size: int, rays: int) -> Json:
    shutil.copy(SHADER, bench.folder)
    return {
        "texture": [{"name": "shaded", "node": node, "shader": SHADER.name, "size": size, "params": {"rays": rays}}]
    }


def smallest(bench: Bench) -> Iterator[Row]:
    """Each baker's fixed cost."""
    models.alone(ground(2), 0.5).write(bench.folder / "scene.glb")
    scene_file = write_scene_file(bench, {"at": [0, 1, 2]}, {"kind": "analytic"})
    traced: dict[str, Json] = {
        "one probe": {"volumes": [volume([0, 1, 0], [0, 1, 0], 1)]},
        "a 4² cube": {"reflection": [reflection([0, 1, 0], 4)]},
        "a 16² prop": Prop(2, 16).tables(bench, 4),
        "a 16² plate": {"plates": {"scene": scene_file, "size": [16, 16], "min_samples": 4, "max_samples": 4}},
        "a 16² lightmap": {"lightmap": {"size": 16}},
    }
    for name, tables in (
        traced | bench.pick({"a 16² shader texture": shader_texture(bench, "Model", 16, 4)}, {})
    ).items():
        bench.write_recipe(samples=4, **tables)
        yield best_of(bench.pick(5, 2), bench.bake).row(f"Two triangles: {name}, 4 samples")


def unchanged(bench: Bench) -> Iterator[Row]:
    setup_outside(bench, "sponza")
    bench.write_recipe(samples=4, volumes=[volume([0, 1, 0], [1, 2, 1], 1)])
    bench.bake()
    yield best_of(5, bench.bake_again).row("Sponza, textured: skipping a bake")


def detail(bench: Bench) -> Iterator[Row]:
    for largest in (128, bench.side(2048)):
        bench.write_recipe(**models.write_six_parts(bench.folder, largest))
        yield best_of(2, lambda: bench.bake("--detail")).row(f"Six parts of {largest}² and {largest // 2}² texels")


def textures(bench: Bench) -> Iterator[Row]:
    shutil.copy(ROOT / "examples/room/room.glb", bench.folder / "scene.glb")
    size = bench.side(512)
    bench.write_recipe(samples=1, **shader_texture(bench, "Rug", size, 16))
    yield bench.bake().row(f"The example room's rug at {size}², with shadows and 16 occlusion rays")


def own_materials(name: str, scene: str, describe: Callable[[Bench], tuple[str, Json]]) -> Job:
    def bake(bench: Bench) -> Row:
        setup_outside(bench, scene)
        title, keys = describe(bench)
        bench.write_recipe(**keys)
        return bench.bake().row(title)

    def run(bench: Bench) -> Iterator[Row]:
        bake(replace(bench, options=replace(bench.options, quick=True)))  # compiles the kernels
        yield bake(bench)

    return Job(name, run, ("gpu",))


def level(bench: Bench) -> tuple[str, Json]:
    volumes = [
        volume([0.4, 0.3, -3.2], [4.8, 2.5, -0.4], 0.2, "room"),
        volume([1, 0.25, -2], [3.5, 1.5, -1.375], 0.125, "seats"),
        volume([1, 0.75, -0.5], [2.75, 1.3125, -0.1875], 0.0625, "sill"),
    ]
    cubes = [reflection(IN_THE_ROOM, 128, "middle"), reflection([4, 1.3, -2.2], 128, "door")]
    keys = {"anchors": [8, 12, 16], "samples": bench.side(64), "volumes": volumes, "reflection": cubes}
    return f"The Grey & White Room, textured: 7,266 probes, two 128² cubes, {keys['samples']} samples, 3 anchors", keys


def large_lightmap(bench: Bench) -> tuple[str, Json]:
    size = bench.side(2048)
    keys = {"anchors": FOUR_ANCHORS, "samples": 256, "lightmap": {"size": size}}
    return f"Sponza, textured: a denoised {size}² lightmap, 256 samples, 4 anchors", keys


def large_plate(bench: Bench) -> tuple[str, Json]:
    size = [bench.side(3840), bench.side(2160)]
    table = {"scene": write_scene_file(bench, ROOM_CAMERA, {"kind": "analytic"}), "size": size, "max_samples": 256}
    title = "The Grey & White Room, textured: a {} × {} plate with overscan, up to 256 samples, 2 anchors"
    return title.format(*size), {"anchors": [12, 16], "samples": 16, "plates": table}


def pacing(bench: Bench) -> Iterator[Row]:
    setup_outside(bench, "grey_white_room")
    title, keys = level(bench)
    bench.write_recipe(**keys)
    bench.bake()  # compiles the kernels
    paced, paced_files = best_of(3, bench.bake), manifests(bench)
    with mock.patch.dict(os.environ, KILN_DIRECT="1"):
        direct = best_of(3, bench.bake)
    work = json.loads(paced.printed)
    yield paced.row(
        title,
        note=f"{work['gpu_work_ms']:,.0f} ms on the GPU, longest dispatch {work['gpu_longest_dispatch_ms']:.1f} ms; "
        f"pacing costs {paced.seconds / direct.seconds - 1:+.0%}, "
        f"and changes {'no byte' if paced_files == manifests(bench) else 'the bytes'}",
    )


def manifests(bench: Bench) -> list[bytes]:
    return [path.read_bytes() for path in sorted(bench.out.rglob("manifest.json"))]


JOBS = [
    Job("smallest", smallest, BOTH),
    Job("unchanged", unchanged, BOTH),
    Job("detail", detail),
    Job("textures", textures),
    Job("textured-level", pacing, ("gpu",)),
    own_materials("textured-lightmap", "sponza", large_lightmap),
    own_materials("textured-plate", "grey_white_room", large_plate),
]
