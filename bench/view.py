"""How long `kiln view` takes to write a page, and how large the page is.

Usage: KILN_TEST_DATA=<folder> .venv/bin/python bench/view.py [<bake folder>...]
Without a folder, it bakes Sponza at few samples, which do not change a page's size.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KILN = Path(__file__).resolve().parents[1] / "build" / "kiln"
SPONZA = """scene = "sponza.glb"
app = "bench"
anchors = [8, 11, 14, 17]
samples = 1
volumes = [{ name = "atrium", min = [-10, 0.5, -4], max = [9, 8.5, 4], spacing = 1 }]
lightmap = { size = 2048, denoise = false }
"""


def bake_sponza(folder: Path) -> Path:
    (folder / "bake.toml").write_text(SPONZA)
    scenes = Path(os.environ["KILN_TEST_DATA"]).resolve() / "data/scenes"
    command = [str(KILN), "bake", "--scene", ".", "--assets", str(scenes), "--name", "sponza"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "tmp/bakes/sponza"


def seconds_to_write(bake: Path, page: Path) -> float:
    start = time.perf_counter()
    subprocess.run([KILN, "view", bake, "--to", page], check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch) / "page.html"
        for bake in [Path(name) for name in sys.argv[1:]] or [bake_sponza(Path(scratch))]:
            seconds = min(seconds_to_write(bake, page) for _ in range(3))
            print(f"{bake.name}: {seconds:.2f} s, {page.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
