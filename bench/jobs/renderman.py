"""Every pass of the RenderMan cases, beside Pixie where --pixie names it."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from rendered_files import CASES, difference_from

from bench.session import Bench, Cost, Job, best_of
from bench.table import Peer, Row

PASSES = ["bake", "read cloud", "brickmap", "read brickmap"]


def prepare(bench: Bench, case: str) -> list[list[str]]:
    """Copies the case, with one read-back scene for the cloud and one for the brickmap. Returns each pass's words."""
    for file in bench.data(f"cases/renderman/{case}").iterdir():
        shutil.copyfile(file, bench.folder / file.name)
    stem, text = CASES[case], (bench.folder / "read.rib").read_text()
    for rib, own, other in (("cloud.rib", "ptc", "bm"), ("bricks.rib", "bm", "ptc")):
        (bench.folder / rib).write_text(text.replace(f"{stem}.{other}", f"{stem}.{own}").replace(".tif", f"-{own}.tif"))
    return [
        ["render", "bake.rib"],
        ["render", "cloud.rib"],
        ["brickmap", f"{stem}.ptc", f"{stem}.bm"],
        ["render", "bricks.rib"],
    ]


def run_pixie(bench: Bench, home: Path, case: str) -> list[Cost]:
    passes = prepare(bench, case)
    for shader in bench.folder.glob("*.sl"):
        bench.run(home / "bin/sdrc", shader.name)
    programs = {"render": [home / "bin/rndr", f"-t:{os.cpu_count()}"], "brickmap": [home / "bin/texmake", "-texture3d"]}
    folders = {"SHADERS": f"{home}/shaders", "DISPLAYS": f"{home}/displays"}
    return [bench.run(*programs[verb], *files, env=folders) for verb, *files in passes]


def run_case(case: str, bench: Bench) -> Iterator[Row]:
    home = bench.options.pixie
    pixie = run_pixie(bench.inside(bench.folder / "pixie"), home, case) if home else []
    for number, (name, words) in enumerate(zip(PASSES, prepare(bench, case), strict=True)):
        cost = replace(best_of(2, partial(bench.kiln, *words)), call_seconds=bench.call(*words))
        peer, note = Peer("Pixie", note="not run: needs --pixie"), ""
        if pixie:
            peer = Peer(
                "Pixie", pixie[number].seconds, pixie[number].megabytes, ratio=pixie[number].seconds / cost.seconds
            )
        if name == ("read brickmap" if case == "4_occlusion" else "read cloud"):  # as the expected picture was made
            picture = bench.folder / f"{CASES[case]}-{'ptc' if name == 'read cloud' else 'bm'}.tif"
            note = f"{difference_from(bench.folder / 'expected.png', picture):.2f} / 255 from Pixie's picture"
        yield cost.row(name, note=note, peers=[peer])


JOBS = [Job(f"renderman-{case.split('_')[1]}", partial(run_case, case)) for case in CASES]
