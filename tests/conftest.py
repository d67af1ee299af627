"""Fixtures for tests that drive the command as a user does."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
KILN = Path(os.environ.get("KILN_BUILD", ROOT / "build")).resolve() / "kiln"


def pytest_terminal_summary(terminalreporter):
    """Adds each skip to the log that .ci/check-skips reads."""
    if path := os.environ.get("KILN_SKIP_LOG"):
        with open(path, "a") as log:
            for report in terminalreporter.stats.get("skipped", []):
                print(f"{Path(report.fspath).name}: {report.longrepr[2].removeprefix('Skipped: ')}", file=log)


@pytest.fixture
def kiln(tmp_path):
    """Runs kiln in the test's folder, checks its exit status, and returns the finished process."""

    def run(*arguments, status=0, cwd=tmp_path, env=None):
        command = [KILN, *map(str, arguments)]
        done = subprocess.run(command, cwd=cwd, env={**os.environ, **(env or {})}, capture_output=True, text=True)
        assert done.returncode == status, f"{command}\n{done.stdout}{done.stderr}"
        return done

    run.path = KILN
    return run


@pytest.fixture(scope="session")
def kiln_path():
    """For fixtures that outlive a test."""
    return KILN


@pytest.fixture
def test_data():
    """The folder of outside scenes and expected results; the test is skipped without it."""
    if not os.environ.get("KILN_TEST_DATA"):
        pytest.skip("KILN_TEST_DATA is not set")
    return Path(os.environ["KILN_TEST_DATA"]).resolve()


def opencl_device():
    """The number of a GPU if there is one, else of PoCL."""
    lines = subprocess.run([KILN, "devices"], capture_output=True, text=True, check=True).stdout.splitlines()
    assert len(lines) > 1, "no OpenCL device: install pocl-opencl-icd"
    return next((line for line in lines if line.split()[1] == "gpu"), lines[1]).split()[0]


@pytest.fixture(params=["cpu", "opencl"])
def device(request):
    """A value for --device: the test runs once on the CPU and once on OpenCL."""
    return "cpu" if request.param == "cpu" else opencl_device()
