"""Kiln's benchmarks; docs/benchmarks.md has the method."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests/support"))  # scenes are built, and artifacts read, by the tests' own code
