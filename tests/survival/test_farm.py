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
    command = (*FARM, "--out", out, "--shards", 1_000_000, "--threads", 1, "--json")  # its arrays take 3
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
    """Bakes with an sbatch that notes its arguments and then runs `ending`. Returns the run, and those arguments.

    `scontrol` is the body of a script of that name.
    """
    write_yard(tmp_path, even_sky(1) + volume([0, 1, 0]))
    folder, notes = tmp_path / "bin", tmp_path / "submitted"
    folder.mkdir()

    def run(*flags, ending='echo "7;cluster"', scontrol="exit 1", status=0, env=None):
        notes.write_text("")
        for name, body in {"sbatch": f'echo "$*" >>submitted\n{ending}', "scontrol": scontrol}.items():
            (folder / name).write_text(f"#!/bin/sh\n{body}\n")
            (folder / name).chmod(0o700)
        done = kiln(*FARM, *flags, status=status, env={"PATH": str(folder), **(env or {})})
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


def config(size=1001, jobs=10000, scheduler="(null)"):
    """A command that prints these limits as `scontrol show config` does."""
    lines = {"MaxArraySize": size, "MaxJobCount": jobs, "MaxJobId": 67043328, "SchedulerParameters": scheduler}
    return "echo 'Configuration data\n" + "".join(f"{name:24}= {value}\n" for name, value in lines.items()) + "'"


@pytest.mark.parametrize(
    ("scontrol", "asked", "count"),
    [
        (config(), 1001, 1001),
        (config(), 1002, 1001),
        (config(size=1), 8, 1),
        (config(size=100_001, scheduler="defer,max_array_tasks=50,bf_continue"), 51, 50),
        (config(size=4_000_001), 1_000_000, 5000),
        (config(size=4_000_001, jobs=3_000_000), 1_000_000, 1_000_000),
        ("exit 1", 1_000_000, 1001),
    ],
    ids=["fits", "one more", "one task", "max_array_tasks", "MaxJobCount", "vast", "no answer"],
)
def test_the_work_is_cut_into_no_more_shards_than_an_array_takes(sbatch, scontrol, asked, count):
    done, (shards, _) = sbatch("--shards", asked, scontrol=scontrol)
    assert f"--array=0-{count - 1}" in shards and shards[shards.index("/dev/stdin") + 1] == str(count)
    assert f"Slurm job 7: {count} shard" in done.stdout
    assert (f"at most {count} tasks" in done.stderr) == (count < asked)


def test_a_cluster_without_arrays_bakes_in_one_job(sbatch):
    done, (job,) = sbatch("--json", scontrol=config(size=0))
    assert not [word for word in job if word.startswith(("--array", "--dependency"))]
    assert json.loads(done.stdout)["shards_job"] is None


@pytest.mark.parametrize("variable", ["SBATCH_CLUSTERS", "SLURM_CLUSTERS"])
def test_both_jobs_go_to_the_cluster_that_took_the_shards(sbatch, variable):
    scontrol = f'case "$*" in *east*) {config(size=5)} ;; *) {config()} ;; esac'
    done, (shards, assembly) = sbatch("--json", ending='echo "7;west"', scontrol=scontrol, env={variable: "west,east"})
    assert "--array=0-4" in shards and {"--clusters=west", "--dependency=afterany:7"} <= set(assembly)
    assert json.loads(done.stdout)["cluster"] == "west"
    done, (_, assembly) = sbatch("--json", ending="echo 7")  # without its database, Slurm refuses --clusters
    assert not [word for word in assembly if word.startswith("--clusters")]
    assert json.loads(done.stdout)["cluster"] is None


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
