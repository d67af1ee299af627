"""Huge requests are refused at once, with what they would need, before anything is baked."""

import os
import re

import pytest
from long_bakes import BAKE, start, write_yard
from probe_scenes import volume

SMALL = volume([0, 1, 0], name="small")
ALL_HOURS = ("--anchors", ",".join(str(6 + hour / 8) for hour in range(63)))
DISK = r"needs up to \d+ MB, and the disk has \d+ MB free"
PLATE = '[plates]\nscene = "yard.scene.toml"\n'
CASES = {
    "grid": (volume(0, 1e5, 0.5), (), r"8e\+15 probes; the format's limit is 4294967295"),
    "grid's files": (volume(0, 1600, 1), ALL_HOURS, DISK),
    "probe samples": ("", ("--samples", 4_000_000_000), "at most 2097152 samples, not 4000000000"),
    "lightmap samples": ("[lightmap]\nsamples = 2000000\n", (), "1048576"),
    "lightmap pages": ("[lightmap]\nsize = 8192\ndirectional = true\n", ALL_HOURS, r"about [\d.]+ GB of memory"),
    "plate": (PLATE + "size = [16384, 16384]\nscale = 4\n", (), "2147483648"),
    "plate's files": (PLATE + "size = [16384, 16384]\nscale = 2.5\n", ALL_HOURS, DISK),
    "cube": (
        "[[reflection]]\nposition = [0, 1, 0]\nmin = [-1, 0, -1]\nmax = [1, 2, 1]\nresolution = 65536\n",
        (),
        "1024",
    ),
    "prop": ('[[prop]]\nname = "p"\nnode = "Crate"\nframes_per_side = 2\natlas_size = 1000000\n', (), "8192"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_huge_request_is_refused_before_any_artifact_is_baked(kiln, tmp_path, out, case):
    tables, flags, words = CASES[case]
    disk, memory = os.statvfs(tmp_path), os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if case == "plate's files" and disk.f_bavail * disk.f_frsize > 5e11 or case == "lightmap pages" and memory > 2e11:
        pytest.skip("this machine has room for it")
    write_yard(tmp_path, SMALL + tables)
    with start(kiln, tmp_path, *BAKE, *flags) as bake:
        messages = bake.stderr.read()
        _, status, usage = os.wait4(bake.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 1 and re.search(words, messages), messages
    assert not out.exists()
    assert usage.ru_maxrss < 1 << 20  # KiB
