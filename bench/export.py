"""Times each export target on a bake: bench/export.py <bake folder>"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KILN = Path(os.environ.get("KILN_BUILD", Path(__file__).parents[1] / "build")).resolve() / "kiln"


def main(bake: str) -> None:
    for target in ("files", "bevy", "three", "godot"):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch) / target
            before, started = os.times(), time.perf_counter()
            subprocess.run([KILN, "export", bake, "--for", target, "--to", folder], check=True, capture_output=True)
            seconds, after = time.perf_counter() - started, os.times()
            processor = after.children_user + after.children_system - before.children_user - before.children_system
            megabytes = sum(file.stat().st_size for file in folder.iterdir()) / 1e6
            print(f"{target:6} {seconds:6.2f} s, {processor:6.2f} s of CPU time, {megabytes:7.1f} MB")


if __name__ == "__main__":
    main(sys.argv[1])
