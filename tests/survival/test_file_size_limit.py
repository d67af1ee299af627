"""Under `ulimit -f`, each command names the file that it could not write, and leaves no part of it."""

import resource
import subprocess

import pytest
from long_bakes import BAKE, write_yard
from probe_scenes import volume

RIB = """Display "a.tif" "file" "rgb" DisplayChannel "color C" Format 16 16 1
WorldBegin Surface "put" Disk 1 1 360 WorldEnd"""
COMMANDS = [
    ("render", "a.rib"),
    ("brickmap", "a.ptc", "a.bm"),
    ("view", "tmp/out"),
    ("export", "tmp/out", "--for", "files", "--to", "files"),
    ("init", "scene/scene.glb", "--scene", "copy"),
]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_a_file_past_the_limit_is_an_error(kiln, tmp_path, command):
    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    write_yard(tmp_path, volume([0, 1, 0], [1, 2, 1]))
    (tmp_path / "put.sl").write_text('surface put() { bake3d("a.ptc", "C", P, N, "C", Cs); }')
    (tmp_path / "a.rib").write_text(RIB)
    kiln(*BAKE)
    kiln("render", "a.rib")
    before = files()
    done = subprocess.run(
        [kiln.path, *command],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert done.returncode == 1 and "File too large" in done.stderr, done.stderr
    assert files() == before
