"""What Kiln 0.1.0 wrote into tests/stored still opens, gives the same light, and can be shown and shipped.

Those files stand for users' own: never bake them again.
"""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from artifacts import snapshot
from browser import contents_of

STORED = Path(__file__).parents[1] / "stored"
FOLDERS = ["main", "reflections/middle", "props/floor", "detail", "plates/main", "lightmap", "textures/floor"]


@pytest.fixture
def stored(tmp_path):
    """A copy of the bake folder, beside its scene. Reading it must leave it as it was."""
    shutil.copytree(STORED, tmp_path / "stored")
    yield tmp_path / "stored/bake"
    assert snapshot(tmp_path / "stored") == snapshot(STORED)


def rows(text):
    return [(label, [float(number) for number in numbers]) for label, *numbers in map(str.split, text.splitlines())]


def test_the_readers_give_the_recorded_light(kiln_path):
    done = subprocess.run([kiln_path.parent / "tests/print_light", STORED], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    read, recorded = rows(done.stdout), rows((STORED / "light.txt").read_text())
    assert [label for label, _ in read] == [label for label, _ in recorded]
    for (label, values), (_, expected) in zip(read, recorded, strict=True):
        np.testing.assert_allclose(values, expected, rtol=1e-5, atol=1e-7, err_msg=label)  # a float's rounding


def test_every_artifact_verifies(kiln, stored):
    listed = kiln("verify", stored).stdout
    assert [folder for folder in FOLDERS if f"bake/{folder}" not in listed] == []


def test_the_volume_is_sampled(kiln, stored):
    printed = kiln("sample", stored / "main", "--at", "0.1,0.3,0.2", "--normal", "0,1,0", "--hour", 9).stdout
    recorded = rows((STORED / "light.txt").read_text())
    off, doubled = (np.array(values) for _, values in recorded[:2])
    np.testing.assert_allclose([float(number) for number in printed.split()], (off + doubled) / 2, rtol=1e-4)


def test_the_folder_is_shown(kiln, stored, tmp_path):
    kiln("view", stored, "--to", "page.html")
    shown = contents_of(tmp_path / "page.html")
    assert shown["probes"]["counts"] == [8] and shown["reflections"]["count"] == 1
    assert shown["lightmap"]["size"] == 16 and shown["detail"]["levelCount"] == 5
    assert len(shown["props"]) == len(shown["plates"]) == 1


@pytest.mark.parametrize("engine", ["files", "bevy", "three", "godot"])
def test_the_folder_is_exported(kiln, stored, tmp_path, engine):
    kiln("export", stored, "--for", engine, "--to", "shipped")
    kiln("verify", "shipped")
    manifest = json.loads((tmp_path / "shipped/manifest.json").read_text())
    names = [entry["name"] for kind in ("volumes", "reflections", "lightmaps") for entry in manifest[kind]]
    assert names == ["volume-main", "reflection-middle", "lightmap"]
    np.testing.assert_allclose(manifest["suns"][0]["toward"], [-0.65057003, 0.7400158, 0.17069037], atol=1e-6)
