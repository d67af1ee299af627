"""What a job is given: a folder, and ways to run programs that measure them."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from bench.table import Row

Json = dict[str, Any]
T = TypeVar("T")


class NotRun(Exception):
    """Something that a job or a peer needs is missing."""


class Failed(Exception):
    """A program failed, or ran out of time."""


@dataclass(frozen=True)
class Options:
    build: Path
    data: Path | None = None
    pixie: Path | None = None
    quick: bool = False
    peers: Sequence[str] = ()
    python: str = sys.executable
    gpu: str = "gpu"
    variant: str = "cuda_ad_rgb"


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_seconds: float
    megabytes: float
    printed: str
    call_seconds: float | None = None

    def row(self, input: str, **more: Any) -> Row:
        return Row(input, self.seconds, self.call_seconds, self.megabytes, **more)


def fastest(costs: Iterable[Cost]) -> Cost:
    return min(costs, key=lambda cost: cost.seconds)


def best_of(count: int, measure: Callable[[], Cost]) -> Cost:
    return fastest(measure() for _ in range(count))


def toml_value(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{json.dumps(key)} = {toml_value(inner)}" for key, inner in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    return json.dumps(value)


def write_toml(path: Path, keys: Json) -> None:
    path.write_text("".join(f"{key} = {toml_value(value)}\n" for key, value in keys.items()))


@dataclass(frozen=True)
class Bench:
    options: Options
    device: str  # "cpu" or "gpu"
    folder: Path  # the job's own, and where its programs run
    kept: Path  # shared by all jobs
    deadline: float  # by time.monotonic()

    @property
    def out(self) -> Path:
        return self.folder / "tmp/out"

    def inside(self, folder: Path) -> "Bench":
        folder.mkdir(parents=True, exist_ok=True)
        return replace(self, folder=folder)

    def pick(self, cpu: T, gpu: T) -> T:
        return cpu if self.device == "cpu" else gpu

    def side(self, full: int) -> int:
        """A resolution, which --quick shrinks."""
        return full // 4 if self.options.quick else full

    def data(self, name: str) -> Path:
        if not self.options.data:
            raise NotRun("needs KILN_TEST_DATA")
        return self.options.data / name

    def run(self, *words: object, env: Mapping[str, str] | None = None) -> Cost:
        figures, name = self.folder / "cost", Path(str(words[0])).name
        command = [str(word) for word in (self.options.build / "bench/bench_timed", figures, *words)]
        try:
            done = subprocess.run(
                command,
                cwd=self.folder,
                env={**os.environ, **(env or {})},
                capture_output=True,
                text=True,
                errors="replace",
                timeout=max(self.deadline - time.monotonic(), 0),
            )
        except subprocess.TimeoutExpired:
            raise Failed(f"{name} ran out of time") from None
        if done.returncode:
            print(done.stderr[-4000:], file=sys.stderr)
            last_lines = done.stderr.strip().splitlines()[-1:] or [f"{name} ended with status {done.returncode}"]
            raise Failed(last_lines[0][:200])
        seconds, processor_seconds, kibibytes = map(float, figures.read_text().split())
        return Cost(seconds, processor_seconds, kibibytes * 1024 / 1e6, done.stdout)

    def kiln(self, *words: object) -> Cost:
        return self.run(self.options.build / "kiln", *words)

    def program(self, name: str, *words: object) -> Cost:
        """Runs bench/<name>.c."""
        return self.run(self.options.build / f"bench/bench_{name}", *words)

    def call(self, *words: object) -> float:
        """The seconds of one call of the C API; bench/api.c lists them."""
        return float(self.program("api", *words).printed)

    def write_recipe(self, **keys: Any) -> None:
        write_toml(self.folder / "bake.toml", {"scene": "scene.glb", "app": "bench", "anchors": [12], **keys})

    def bake_again(self, *flags: object) -> Cost:
        """Bakes the folder's recipe over whatever `out` holds."""
        device = self.pick("cpu", self.options.gpu)
        cost = self.kiln("bake", "--scene", ".", "--out", self.out, "--device", device, "--json", *flags)
        return replace(cost, call_seconds=json.loads(cost.printed)["seconds"])

    def bake(self, *flags: object) -> Cost:
        """Bakes the folder's recipe from nothing."""
        if self.out.parent.exists():
            shutil.rmtree(self.out.parent)
        return self.bake_again(*flags)


@dataclass(frozen=True)
class Job:
    name: str
    run: Callable[[Bench], Iterator[Row]]
    devices: Sequence[str] = ("cpu",)
    on_request: bool = False  # runs only when it is named


BOTH = ("cpu", "gpu")
