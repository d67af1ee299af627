#!/usr/bin/env python3
"""Times every pass of the RenderMan cases in KILN_TEST_DATA on two threads, and compares the pictures with Pixie's.

With --pixie, Pixie runs beside Kiln; otherwise its column is the time that was recorded with the cases.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
KILN = Path(os.environ.get("KILN_BUILD", ROOT / "build")).resolve() / "kiln"
sys.path.insert(0, str(ROOT / "tests" / "support"))

from rendered_files import CASES, difference_from  # noqa: E402

PASSES = ["bake", "read cloud", "brickmap", "read brickmap"]
# Seconds and MiB of Pixie 2.2.6 on two AMD EPYC cores. Brickmaps are built on one thread, and in the first three
# cases reading one was timed on one thread too.
RECORDED: dict[str, list[tuple[float, int] | None]] = {
    "1_sphere": [(1.91, 269), (1.97, 133), (8.33, 389), (1.28, 21)],
    "2_room": [(0.63, 90), (1.35, 47), (1.55, 125), (1.19, 21)],
    "3_subdiv": [(2.23, 199), (1.40, 100), (6.51, 331), (1.40, 21)],
    "4_occlusion": [(3.33, 47), None, (0.66, 53), (0.52, 22)],
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


def measure(command: list[str], folder: Path, repeats: int, environment: dict[str, str]) -> Cost:
    """The median time and the largest memory. GNU time forks the command, so Python's own memory is not counted."""
    times, sizes = [], []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(
            ["time", "--format=%M", *command], cwd=folder, env=environment, capture_output=True, text=True, check=True
        )
        times.append(time.perf_counter() - start)
        sizes.append(int(done.stderr.split()[-1]) / 1024)
    return Cost(statistics.median(times), max(sizes))


def prepare(case: Path, folder: Path) -> None:
    """Copies the case, with one read-back scene for the cloud and one for the brickmap."""
    shutil.copytree(case, folder, copy_function=shutil.copyfile)
    folder.chmod(0o755)
    stem, text = CASES[case.name], (case / "read.rib").read_text()
    (folder / "cloud.rib").write_text(text.replace(f"{stem}.bm", f"{stem}.ptc").replace(".tif", "-ptc.tif"))
    (folder / "bricks.rib").write_text(text.replace(f"{stem}.ptc", f"{stem}.bm").replace(".tif", "-bm.tif"))


def commands(render: list[str], brickmap: list[str], stem: str) -> list[list[str]]:
    return [
        [*render, "bake.rib"],
        [*render, "cloud.rib"],
        [*brickmap, f"{stem}.ptc", f"{stem}.bm"],
        [*render, "bricks.rib"],
    ]


def run_pixie(home: Path, case: Path, folder: Path, repeats: int) -> list[Cost | None]:
    prepare(case, folder)
    environment = {**os.environ, "SHADERS": f"{home}/shaders", "DISPLAYS": f"{home}/displays"}
    for shader in folder.glob("*.sl"):
        subprocess.run([home / "bin" / "sdrc", shader.name], cwd=folder, capture_output=True, check=True)
    passes = commands([f"{home}/bin/rndr", "-t:2"], [f"{home}/bin/texmake", "-texture3d"], CASES[case.name])
    return [measure(command, folder, repeats, environment) for command in passes]


def run_case(case: Path, scratch: Path, pixie: Path | None, repeats: int) -> None:
    stem = CASES[case.name]
    prepare(case, scratch / "kiln")
    passes = commands([str(KILN), "render", "--threads", "2"], [str(KILN), "brickmap"], stem)
    ours = [measure(command, scratch / "kiln", repeats, {**os.environ, "OMP_NUM_THREADS": "2"}) for command in passes]
    theirs = [Cost(*cost) if cost else None for cost in RECORDED[case.name]]
    if pixie:
        theirs = run_pixie(pixie, case, scratch / "pixie", 1)
    for name, kiln, peer in zip(PASSES, ours, theirs, strict=True):
        versus = f"{peer.seconds:.2f} s, {peer.mebibytes:.1f} MiB | {peer.seconds / kiln.seconds:.1f}x" if peer else "|"
        print(f"| {case.name} | {name} | {kiln.seconds:.3f} s, {kiln.mebibytes:.1f} MiB | {versus} |", flush=True)
    picture = scratch / "kiln" / f"{stem}-{'bm' if case.name == '4_occlusion' else 'ptc'}.tif"
    print(f"| {case.name} | picture | {difference_from(case / 'expected.png', picture):.2f} / 255 from Pixie's | | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help="by default, all")
    parser.add_argument("--pixie", type=Path, help="a Pixie installation, with bin/, displays/ and shaders/")
    parser.add_argument("--repeats", type=int, default=5, help="of each of Kiln's passes; the median counts")
    arguments = parser.parse_args()
    if "KILN_TEST_DATA" not in os.environ:
        parser.error("set KILN_TEST_DATA to the folder that holds cases/renderman")
    cases = Path(os.environ["KILN_TEST_DATA"]).resolve() / "cases" / "renderman"
    print(f"| Case | Pass | Kiln | Pixie{'' if arguments.pixie else ', as recorded'} | Faster |\n|---|---|---|---|---|")
    for name in arguments.cases:
        with tempfile.TemporaryDirectory() as scratch:
            run_case(cases / name, Path(scratch), arguments.pixie and arguments.pixie.resolve(), arguments.repeats)


if __name__ == "__main__":
    main()
