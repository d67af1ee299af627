"""Huge requests are refused at once, with what they would need, before anything is baked."""

import os
import re
import resource
import shutil
import subprocess

import pytest
from long_bakes import BAKE, EVERY_KIND, is_sanitized, write_yard
from probe_scenes import volume

SMALL = volume([0, 1, 0], name="small")
ALL_HOURS = ("--anchors", ",".join(str(6 + hour / 8) for hour in range(63)))
SIZE = r"[1-9][\d.]* [kMGT]B"
DISK = f"needs up to {SIZE}, and the disk has {SIZE} free"
MEMORY = f"out of memory: baking it needs about {SIZE}, and {SIZE} are free"
PLATE = '[plates]\nscene = "yard.scene.toml"\n'
PROP = '[[prop]]\nname = "{}"\nnode = "Crate"\nframes_per_side = 2\natlas_size = {}\n'
CASES = {
    "grid": (volume(0, 1e5, 0.5), (), r"8e\+15 probes; the format's limit is 4294967295"),
    "grid's files": (volume(0, 1600, 1), ALL_HOURS, DISK),
    "probe samples": ("", ("--samples", 4_000_000_000), "at most 2097152 samples, not 4000000000"),
    "lightmap samples": ("[lightmap]\nsamples = 2000000\n", (), "1048576"),
    "lightmap pages": ("[lightmap]\nsize = 8192\n", ALL_HOURS, f"{MEMORY}|{DISK}"),
    "plate": (PLATE + "size = [16384, 16384]\nscale = 4\n", (), "2147483648"),
    "plate's files": (PLATE + "size = [16384, 16384]\nscale = 2.5\n", ALL_HOURS, DISK),
    "cube": (
        "[[reflection]]\nposition = [0, 1, 0]\nmin = [-1, 0, -1]\nmax = [1, 2, 1]\nresolution = 65536\n",
        (),
        "1024",
    ),
    "prop": (PROP.format("p", 1000000), (), "8192"),
}


def refusal(kiln, folder, *flags, most_memory=resource.RLIM_INFINITY):
    """The error of a bake that must fail with little work and little memory."""

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (most_memory, most_memory))

    command = [kiln.path, *BAKE, *map(str, flags)]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True, preexec_fn=limit) as bake:
        messages = bake.stderr.read()
        _, status, usage = os.wait4(bake.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 1, messages
    assert usage.ru_maxrss < 1 << 20  # KiB
    assert usage.ru_utime + usage.ru_stime < 1 or is_sanitized(kiln)
    return messages


@pytest.mark.parametrize("case", CASES)
def test_a_huge_request_is_refused_before_any_artifact_is_baked(kiln, tmp_path, out, case):
    tables, flags, words = CASES[case]
    disk, memory = os.statvfs(tmp_path), os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if case == "plate's files" and disk.f_bavail * disk.f_frsize > 5e11 or case == "lightmap pages" and memory > 8e10:
        pytest.skip("this machine has room for it")
    write_yard(tmp_path, SMALL + tables)
    assert re.search(words, refusal(kiln, tmp_path, *flags))
    assert not out.exists()


def test_artifacts_that_each_fit_the_disk_are_refused_when_together_they_do_not(kiln, tmp_path, out):
    free, each = shutil.disk_usage(tmp_path).free, 8192**2 * (16 + 63 * 8)
    if not each < free < 100 * each:
        pytest.skip("needs between 35 GB and 3.5 TB of free disk")
    count = free // each + 2
    write_yard(tmp_path, "".join(PROP.format(f"p{i}", 8192) for i in range(count)))
    number, unit = re.search(r"the whole bake needs up to (\S+) ([GT])B", refusal(kiln, tmp_path, *ALL_HOURS)).groups()
    assert number == f"{count * each / {'G': 1e9, 'T': 1e12}[unit]:.3g}"
    assert not out.exists()


# What each changes in the recipe of every kind, and where it would go.
LARGE = {
    "main": ({"max = [0.5, 0.7, 0.5]": "max = [6, 6.2, 6]", "samples = 2": "samples = 1"}, ALL_HOURS),
    "props/floor": ({"atlas_size = 16": "atlas_size = 1024"}, ()),
    "reflections/middle": ({"resolution = 4": "resolution = 1024"}, ()),
    "textures/floor": ({"size = 4": "size = 4096"}, ()),
    "plates/main": ({"size = [16, 16]\nscale = 0.25": "size = [8192, 8192]"}, ()),
    "lightmap": ({"size = 16\nnodes": "size = 2048\nnodes"}, ()),
    "detail": ({"size = 64": "size = 4096"}, ("--detail",)),
}


@pytest.mark.parametrize("folder", LARGE)
def test_every_baker_is_refused_at_once_when_past_the_memory(kiln, tmp_path, out, folder):
    if is_sanitized(kiln):
        pytest.skip("a sanitizer reserves terabytes")
    changes, flags = LARGE[folder]
    recipe = shutil.copytree(EVERY_KIND, tmp_path / "scene") / "bake.toml"
    for old, new in changes.items():
        recipe.write_text(recipe.read_text().replace(old, new))
    message = refusal(kiln, tmp_path, *flags, "--threads", 1, most_memory=40 << 20)
    assert re.search(f"tmp/out/{folder}: {MEMORY}", message), message
    assert not out.exists()
