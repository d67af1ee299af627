"""CI hears of every skip, and accepts only those in .ci/skips."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def verdict(tmp_path):
    """Runs tests that pass or skip, without the test data. Returns their skips, and what CI makes of them."""
    log = tmp_path / "skips.log"
    log.touch()
    env = os.environ | {"KILN_SKIP_LOG": str(log), "KILN_TEST_DATA": "", "PYTHONPATH": str(ROOT / "tests")}

    def run(*command, cwd=tmp_path):
        subprocess.run(command, cwd=cwd, env=env, capture_output=True, check=True)
        checked = subprocess.run([ROOT / ".ci/check-skips"], env=env, capture_output=True, text=True)
        return set(log.read_text().splitlines()), checked

    return run


@pytest.mark.parametrize(
    ("code", "reason", "status"),
    [
        ("def test(): pass", None, 0),
        ("def test(test_data): pass", "KILN_TEST_DATA is not set", 0),
        ("def test(): pytest.skip('no mood')", "no mood", 1),
        ("def test(): pytest.skip('this machine has room for it')", "this machine has room for it", 1),
        ("@pytest.mark.skipif(True, reason='no tool')\ndef test(): pass", "no tool", 1),
        ("pytest.importorskip('absent', reason='no module')", "no module", 1),
    ],
)
def test_a_skip_in_pytest(verdict, tmp_path, code, reason, status):
    (tmp_path / "test_a.py").write_text(f"import pytest\n{code}\n")
    (tmp_path / "test_b.py").write_text("def test(): pass\n")
    skips, checked = verdict(sys.executable, "-m", "pytest", "-p", "conftest")
    assert skips == ({f"test_a.py: {reason}"} if reason else set())
    assert checked.returncode == status and (not status or reason in checked.stderr)


def test_a_skip_in_cmocka(verdict, kiln_path):
    skips, checked = verdict(kiln_path.parent / "tests/test_gltf_samples", cwd=ROOT)
    assert (skips, checked.returncode) == ({"testing.c: KILN_TEST_DATA is not set"}, 0)
