import subprocess

import pytest
from detail_scenes import write_scene


@pytest.fixture
def bake(kiln, tmp_path):
    """Writes a scene, unless it is None, and bakes its detail. The result also has the atlas's `folder`."""

    def run(scene, *flags, out="out", status=0, **recipe):
        if scene:
            write_scene(tmp_path / "scene", scene, **recipe)
        done = kiln("bake", "--scene", "scene", "--detail", "--out", f"tmp/{out}", *flags, status=status)
        done.folder = tmp_path / "tmp" / out / "detail"
        return done

    return run


@pytest.fixture
def library_calls(kiln):
    """Runs bench_detail, which is a thin shell over the library's encoders and reader."""
    return lambda *words: subprocess.run([kiln.path.parent / "bench" / "bench_detail", *map(str, words)], check=True)
