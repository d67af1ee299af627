import pytest
from artifacts import snapshot
from long_bakes import BAKE, PROBES, write_yard


@pytest.fixture
def unbroken(kiln, tmp_path, cache={}):  # noqa: B006 (one bake serves every test)
    """Writes the probe recipe, and returns the files that one undisturbed bake makes of it."""
    write_yard(tmp_path, PROBES)
    if not cache:
        kiln(*BAKE, "--out", "tmp/unbroken")
        cache.update(snapshot(tmp_path / "tmp/unbroken"))
    return cache


@pytest.fixture
def out(tmp_path):
    return tmp_path / "tmp/out"
