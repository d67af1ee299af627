"""--farm slurm, against a real Slurm, and against a mock sbatch where Slurm would have to be large or broken."""

import fcntl
import json
import os
import shutil
import signal

import pytest
from artifacts import snapshot
from long_bakes import BAKE, unit_counts, wait_until, write_yard
from probe_scenes import even_sky, volume
from slurm import host_is_loopback, private_cluster

FARM = (*BAKE, "--farm", "slurm")
AWKWARD_NAME = "a b'c\"$(touch oops);`touch oops` %j %% :"


@pytest.mark.skipif(not host_is_loopback(), reason="this machine's name is not a loopback address")
def test_a_real_slurm_with_one_task_killed_gives_the_bytes_of_one_process(kiln, tmp_path, unbroken):
    home = tmp_path / AWKWARD_NAME
    shutil.copytree(tmp_path / "scene", home / "scene")
    out = home / "tmp" / AWKWARD_NAME
    command = (*FARM, "--out", out, "--shards", 3, "--threads", 1, "--json")
    with private_cluster() as cluster:
        assert set(cluster.listening_addresses()) == {"0100007F"}
        cluster.run("scontrol", "update", "PartitionName=bakes", "State=DOWN")
        jobs = json.loads(kiln(*command, cwd=home, env=cluster.env).stdout)
        shards, assembly = jobs["shards_job"], jobs["assembly_job"]
        assert cluster.states(shards) == ["PENDING"] * 3

        # One shard starts alone, and waits at the locked output folder until it is killed.
        folder = os.open(out, os.O_RDONLY)
        fcntl.flock(folder, fcntl.LOCK_EX)
        cluster.run("scontrol", "hold", f"{shards}_0", f"{shards}_2")
        cluster.run("scontrol", "update", "PartitionName=bakes", "State=UP")
        os.kill(wait_until(lambda: cluster.process_running(kiln.path), 60, pause=0.2), signal.SIGKILL)
        os.close(folder)
        cluster.run("scontrol", "release", f"{shards}_0", f"{shards}_2")
        cluster.wait_until_idle()
        assert sorted(cluster.states(shards)) == ["COMPLETED", "COMPLETED", "FAILED"]
        assert cluster.states(assembly) == ["COMPLETED"]
        assert json.loads(kiln(*command, cwd=home, env=cluster.env).stdout)["assembly_job"] is None

    logs = out / ".kiln-logs"
    assert jobs["logs"] == str(logs)
    shared = sum(unit_counts((logs / f"{shards}-shard-{k}.log").read_text())["main"][1] for k in (0, 2))
    _, computed, reused = unit_counts((logs / f"{assembly}-assemble.log").read_text())["main"]
    assert (computed, reused) == (5 - shared, shared) and shared in (3, 4)
    shutil.rmtree(logs)
    assert snapshot(out) == unbroken
    assert not list(tmp_path.rglob("oops"))


@pytest.fixture
def sbatch(kiln, tmp_path):
    """Bakes with an sbatch that notes its arguments and then runs `ending`. Returns the run, and those arguments."""
    write_yard(tmp_path, even_sky(1) + volume([0, 1, 0]))
    program, notes = tmp_path / "bin/sbatch", tmp_path / "submitted"
    program.parent.mkdir()

    def run(*flags, ending='echo "7;cluster"', status=0, env=None):
        notes.write_text("")
        program.write_text(f'#!/bin/sh\necho "$*" >>submitted\n{ending}\n')
        program.chmod(0o700)
        done = kiln(*FARM, *flags, status=status, env={"PATH": str(program.parent), **(env or {})})
        return done, [line.split() for line in notes.read_text().splitlines()]

    return run


def test_the_jobs_ask_for_what_the_bake_needs(sbatch):
    done, (shards, assembly) = sbatch("--device", "gpu", "--samples", 9, "--force")
    assert "Slurm job 7: 8 shards" in done.stdout
    assert "--array=0-7" in shards and "--dependency=afterany:7" in assembly
    for words in (shards, assembly):
        assert {"--exclusive", "--gres=gpu:1", "--device=gpu", "--samples=9", "--force"} <= set(words)
    _, (shards, _) = sbatch("--device", "gpu", "--threads", 4, env={"SBATCH_GRES": "gpu:big:1"})
    assert "--cpus-per-task=4" in shards and not {"--exclusive", "--gres=gpu:1"} & set(shards)


def test_nothing_is_queued_for_a_bake_that_would_be_refused(kiln, sbatch):
    kiln(*BAKE)
    for flags, status, words in [
        (("--samples", 9), 1, "pass --force"),
        (("--samples", 4_000_000), 1, "at most"),
        (("--out", "tmp/a\\b"), 1, "backslash"),
        (("--shard", "0/2"), 2, "--shards N"),
        (("--shards", 0), 2, "from 1 to"),
        (("--farm", "pbs"), 2, "takes slurm"),
    ]:
        done, submitted = sbatch(*flags, status=status)
        assert words in done.stderr and not submitted
    assert "--shards goes with --farm" in kiln(*BAKE, "--shards", 2, status=2).stderr


def test_a_missing_or_refusing_sbatch_is_named(kiln, tmp_path, sbatch):
    assert "cannot run sbatch" in kiln(*FARM, status=1, env={"PATH": str(tmp_path)}).stderr
    done, submitted = sbatch(ending="echo no such partition >&2; exit 1", status=1)
    assert "no such partition" in done.stderr and len(submitted) == 1
    done, _ = sbatch(ending='case "$*" in *--dependency*) exit 1 ;; *) echo 7 ;; esac', status=1)
    assert "the shards are queued as job 7" in done.stderr
