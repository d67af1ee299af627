"""Times probe bakes of real scenes: bias, error and speed beside Cycles, peak memory, and an unchanged run.

The data folder holds the scenes, their Cycles references and the comparison (tools/versus_cycles.py), which this
runs. Needs numpy, and blender unless --no-cycles. Flags after `--` go to `kiln bake`.
"""

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import ModuleType

CASES = ["sponza", "grey_white_room"]


def run_measured(command: list[str], folder: Path) -> tuple[float, float]:
    """A command's seconds, and its peak memory in MB."""
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def whole_process(tool: ModuleType, case_path: Path, kiln: Path, flags: list[str]) -> dict[str, float]:
    case = json.loads(case_path.read_text())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tool.write_clay(case_path.parent / case["scene"], folder / "clay.glb", case["clay"])
        volume = "".join(f"{key} = {case[key]}\n" for key in ("min", "max", "spacing"))
        head = f'scene = "clay.glb"\napp = "bench"\nanchors = {case["hours"]}\nsamples = 16\n'
        (folder / "bake.toml").write_text(f'{head}[[volumes]]\nname = "v"\n{volume}')
        command = [str(kiln), "bake", "--scene", ".", "--out", "tmp/out", *flags]
        first_seconds, peak = run_measured(command, folder)
        unchanged = min(run_measured(command, folder)[0] for _ in range(5))
    return {"first_seconds": first_seconds, "peak_mb": peak, "unchanged_seconds": unchanged}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    data = os.environ.get("KILN_TEST_DATA")
    parser.add_argument("--data", type=Path, default=data, required=not data)
    parser.add_argument("--kiln", type=Path, default=Path(__file__).parents[1] / "build/kiln")
    parser.add_argument("--case", choices=CASES, action="append")
    parser.add_argument("--no-cycles", action="store_true")
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options, flags = parser.parse_args(sys.argv[1:split]), sys.argv[split + 1 :]
    sys.path.append(str(options.data / "tools"))
    tool = importlib.import_module("versus_cycles")
    for name in options.case or CASES:
        case_path = (options.data / "cases/probes" / f"{name}.json").resolve()
        figures = whole_process(tool, case_path, options.kiln.resolve(), flags)  # which also warms the kernel cache
        figures |= tool.compare(case_path, options.kiln, flags, not options.no_cycles)
        print(json.dumps({"case": name} | {key: round(value, 4) for key, value in figures.items()}), flush=True)


if __name__ == "__main__":
    main()
