"""Ctrl-C, kills, and writes and allocations that fail."""

import fcntl
import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from artifacts import snapshot
from long_bakes import BAKE, FINISHED_UNITS, is_sanitized, make_long, start, unit_counts, wait_until, write_yard
from probe_scenes import even_sky, volume


def artifact_in(folder):
    return {name: data for name, data in snapshot(folder).items() if not name.startswith(".kiln-work")}


def bake_under_limit(kiln, folder, kind, limit, *flags):
    command = [kiln.path, *BAKE, "--force", *flags]
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, preexec_fn=lambda: resource.setrlimit(kind, (limit, limit))
    )


@pytest.fixture
def old(kiln, tmp_path, out):
    """An earlier, different artifact in the output folder."""
    recipe = tmp_path / "scene/bake.toml"
    later = recipe.read_text() if recipe.exists() else ""
    write_yard(tmp_path, even_sky(2) + volume([0, 1, 0]))
    kiln(*BAKE)
    recipe.write_text(later)
    return snapshot(out)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=lambda stop: stop.name)
@pytest.mark.parametrize("kept", [0, 1, 2])
def test_the_same_command_goes_on_to_the_same_bytes(kiln, tmp_path, unbroken, old, out, stop, kept):
    bake = start(kiln, tmp_path, *BAKE, "--force", "--threads", 1)
    wait_until((out.parent / ".out.draft").exists)  # the first unit is being written
    if kept:
        make_long(bake)
        wait_until(lambda: len(list(out.glob(FINISHED_UNITS))) >= kept)
    bake.send_signal(stop)
    messages = bake.communicate()[1]
    assert bake.returncode == (-stop if stop == signal.SIGKILL else 1), messages
    assert ("cancelled" in messages) == (stop == signal.SIGINT)
    assert artifact_in(out) == old
    kiln("verify", out)

    found = len(list(out.glob(FINISHED_UNITS)))
    resumed = kiln(*BAKE, "--force")
    assert unit_counts(resumed.stderr) == ({"main": (5, 5 - found, found)} if found else {})
    assert snapshot(out) == unbroken
    assert not list(out.parent.glob(".*"))


def test_ctrl_c_ends_a_step_that_never_asks(kiln, tmp_path, out):
    """The bake waits for the artifact's lock, which is held here for as long as the test likes."""
    write_yard(tmp_path, even_sky(1) + volume([0, 1, 0]))
    out.parent.mkdir()
    with open(out.parent / ".out.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        bake = start(kiln, tmp_path, *BAKE)
        wait_until(lambda: re.search(rf"-> FLOCK .* {bake.pid} ", Path("/proc/locks").read_text()))
        bake.send_signal(signal.SIGINT)
        assert "cancelled" in bake.communicate(timeout=60)[1] and bake.returncode == 1
    kiln(*BAKE)
    assert not list(out.parent.glob(".*"))


def test_ctrl_c_cancels_a_brickmap(kiln, tmp_path):
    """Its one line of output waits on a full pipe, so it cannot end first."""
    (tmp_path / "put.sl").write_text('surface put() { bake3d("a.ptc", "C", P, N, "C", Cs); }')
    (tmp_path / "a.rib").write_text(
        'DisplayChannel "color C" Format 4 4 1 WorldBegin Surface "put" Disk 1 1 360 WorldEnd'
    )
    kiln("render", "a.rib")
    reader, writer = os.pipe()
    with open(reader, "rb"), open(writer, "wb", buffering=0) as full:
        full.write(bytes(fcntl.fcntl(full, fcntl.F_GETPIPE_SZ)))
        brickmap = start(kiln, tmp_path, "brickmap", "a.ptc", "a.bm", stdout=full)
        wait_until((tmp_path / "a.bm").exists)
        brickmap.send_signal(signal.SIGINT)
        assert "cancelled" in brickmap.communicate(timeout=60)[1] and brickmap.returncode == 1


def test_a_kill_while_assembling_leaves_the_old_artifact_or_the_new(kiln, tmp_path, unbroken, old, out):
    kiln(*BAKE, "--force", "--shard", "0/1")
    shutil.copytree(out, tmp_path / "before")
    steps = (".out.lock", ".out.draft", ".out.draft/manifest.json", ".out.swap")
    for step in (out.parent / name for name in steps):
        bake = start(kiln, tmp_path, *BAKE, "--force", "--threads", 1)
        while bake.poll() is None and not step.exists():
            pass
        bake.kill()
        bake.communicate()
        kiln("verify", out)
        is_old = (out / "manifest.json").read_bytes() == old["manifest.json"]
        resumed = kiln(*BAKE, *["--force"] * is_old)
        assert unit_counts(resumed.stderr) == ({"main": (5, 0, 5)} if is_old else {})
        assert snapshot(out) == unbroken
        shutil.rmtree(out)
        shutil.copytree(tmp_path / "before", out)


def test_failing_writes_are_named_and_lose_nothing(kiln, tmp_path, unbroken, old, out):
    failed = bake_under_limit(kiln, tmp_path, resource.RLIMIT_FSIZE, 4096, "--shard", "0/1")
    assert failed.returncode == 1 and ".unit: cannot write the file: File too large" in failed.stderr
    assert snapshot(out) == old
    kiln(*BAKE, "--force", "--shard", "0/1")
    for limit in (4096, 20000, max(map(len, unbroken.values())) - 1):
        failed = bake_under_limit(kiln, tmp_path, resource.RLIMIT_FSIZE, limit)
        assert failed.returncode == 1 and "tmp/out/" in failed.stderr and "File too large" in failed.stderr
        assert artifact_in(out) == old
    assert unit_counts(kiln(*BAKE, "--force").stderr) == {"main": (5, 0, 5)}
    assert snapshot(out) == unbroken


def test_failing_allocations_are_named_and_lose_nothing(kiln, tmp_path, old, out):
    if is_sanitized(kiln):
        pytest.skip("ASan reserves terabytes of address space")
    write_yard(tmp_path, even_sky(1) + volume([-1, 1, -1], [1, 2, 1]), samples=64)
    refusals = 0
    for megabytes in range(32, 1024, 4):
        done = bake_under_limit(kiln, tmp_path, resource.RLIMIT_AS, megabytes << 20, "--threads", "1")
        if done.returncode == 0:
            break
        assert artifact_in(out) == old
        if done.returncode != 127:  # the loader's, when the libraries do not fit
            assert done.returncode == 1 and "out of memory" in done.stderr, (megabytes, done.stderr)
            refusals += 1
    assert refusals and done.returncode == 0
    kiln(*BAKE, "--out", "tmp/roomy")
    assert snapshot(out) == snapshot(tmp_path / "tmp/roomy")


def test_without_a_gpu_auto_takes_the_cpu_and_gpu_is_an_error(kiln, tmp_path, out):
    write_yard(tmp_path, even_sky(1) + volume([0, 1, 0]))
    (tmp_path / "vendors").mkdir()
    no_drivers = {"OCL_ICD_VENDORS": str(tmp_path / "vendors"), "OCL_ICD_FILENAMES": ""}
    assert "no OpenCL GPU was found" in kiln(*BAKE, "--device", "gpu", status=1, env=no_drivers).stderr
    assert not out.exists()
    assert '"device": "CPU"' in kiln(*BAKE, "--device", "auto", "--json", env=no_drivers).stdout
    kiln("verify", out)
