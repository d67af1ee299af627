"""--shard, and the plain bake that assembles the shares."""

import os
import time

import pytest
from artifacts import snapshot
from gltf_builder import Scene, box, ground
from long_bakes import BAKE, FINISHED_UNITS, PROBES, start, unit_counts, write_yard
from probe_scenes import even_sky, volume, write_scene

TEXTURE = '[[texture]]\nname = "paint"\nnode = "Floor"\nshader = "paint.sl"\nsize = {}\n'
BAKERS = {  # samples and tables that make more than one unit
    "probes": (4, PROBES),
    "reflection": (1, "[[reflection]]\nposition = [0, 9, 0]\nmin = [-9, 0, -9]\nmax = [9, 18, 9]\nresolution = 256\n"),
    "prop": (1, '[[prop]]\nname = "crate"\nnode = "Crate"\nframes_per_side = 2\natlas_size = 840\n'),
    "plate": (1, '[plates]\nscene = "yard.scene.toml"\nsize = [320, 256]\nmin_samples = 2\nmax_samples = 2\n'),
    "lightmap": (1200, even_sky(1) + '[lightmap]\nsize = 64\nnodes = ["Floor"]\n'),
    "texture": (1, TEXTURE.format(1024)),
}


def write_inputs(folder, tables, samples):
    scene = write_yard(folder, tables, samples)
    (scene / "paint.sl").write_text("surface paint() { Ci = color(s, t, s * t); }")
    if "[[reflection]]" in tables:  # more anchors fill a unit with fewer paths
        recipe = scene / "bake.toml"
        recipe.write_text(recipe.read_text().replace("anchors = [12]", "anchors = [8, 10, 12, 14, 16, 17]"))


def bake_in_shards(kiln, count, *flags):
    """How many units of each task the shards computed."""
    computed = {}
    for shard in range(count):
        for task, (_, done, _) in unit_counts(kiln(*BAKE, *flags, "--shard", f"{shard}/{count}").stderr).items():
            computed.setdefault(task, []).append(done)
    return computed


@pytest.mark.parametrize("baker", BAKERS)
def test_shards_share_the_work_and_give_the_bytes_of_one_process(kiln, tmp_path, out, baker):
    samples, tables = BAKERS[baker]
    write_inputs(tmp_path, tables, samples)
    kiln(*BAKE, "--out", "tmp/alone")
    ((task, shares),) = bake_in_shards(kiln, 2).items()
    assert min(shares) >= max(1, max(shares) - 1)
    assert [path.name for path in out.iterdir()] == [".kiln-work"]
    assert unit_counts(kiln(*BAKE).stderr) == {task: (sum(shares), 0, sum(shares))}
    assert snapshot(out) == snapshot(tmp_path / "tmp/alone")
    assert not (out / ".kiln-work").exists()


def test_shards_with_a_radiance_cache_on_either_device_give_the_same_bytes(kiln, tmp_path, out, device):
    scene = Scene()
    scene.add("Floor", ground(4), scene.lambert(0.7))
    scene.add("Wall", box([-2, 0, -1.2], [2, 2, -1]), scene.lambert(0.7))
    write_scene(tmp_path / "scene", scene, even_sky(1) + volume([-1, 1, 0], [1, 2.5, 2]), samples=128)
    kiln(*BAKE, "--device", device, "--out", "tmp/alone", env={"KILN_DIRECT": "1"})
    is_gpu = any(line.split()[:2] == [device, "gpu"] for line in kiln("devices").stdout.splitlines())
    assert sum(bake_in_shards(kiln, 2, "--device", device)["main"]) == (1 if is_gpu else 2)  # a GPU's units are larger
    assert unit_counts(kiln(*BAKE, "--device", device).stderr)["main"][1] == 0
    assert snapshot(out) == snapshot(tmp_path / "tmp/alone")


def test_a_unit_copied_over_another_is_computed_again_in_a_moved_folder(kiln, tmp_path, unbroken, out):
    bake_in_shards(kiln, 1)
    first, second, *_ = sorted(out.glob(FINISHED_UNITS))
    second.write_bytes(first.read_bytes())
    moved = out.rename(tmp_path / "tmp/moved")
    assert unit_counts(kiln(*BAKE, "--out", moved).stderr) == {"main": (5, 1, 4)}
    assert snapshot(moved) == unbroken


def test_missing_and_damaged_units_alone_are_computed_again(kiln, unbroken, out):
    bake_in_shards(kiln, 1)
    changed, cut, emptied, missing, _ = sorted(out.glob(FINISHED_UNITS))
    data = bytearray(changed.read_bytes())
    data[100] ^= 1
    changed.write_bytes(data)
    os.truncate(cut, cut.stat().st_size - 1)
    os.truncate(emptied, 0)
    missing.unlink()
    assert unit_counts(kiln(*BAKE).stderr) == {"main": (5, 4, 1)}
    assert snapshot(out) == unbroken


def test_a_bake_with_other_settings_neither_uses_nor_drops_the_shards(kiln, unbroken, out):
    kiln(*BAKE, "--shard", "0/5")
    (unit,) = out.glob(FINISHED_UNITS)
    other = kiln(*BAKE, "--anchors", 9)
    assert not unit_counts(other.stderr) and "unfinished work for other settings" in other.stderr
    assert unit.exists()
    long_ago = time.time() - 8 * 24 * 3600
    os.utime(unit.parent, (long_ago, long_ago))
    kiln(*BAKE, "--anchors", 9)
    assert not (out / ".kiln-work").exists()


@pytest.mark.parametrize("device", ["opencl"], indirect=True)
def test_units_of_another_device_are_named_and_left_out(kiln, tmp_path, out, device):
    write_yard(tmp_path, even_sky(1) + volume([0, 1, 0]))
    kiln(*BAKE, "--out", "tmp/alone")
    kiln(*BAKE, "--device", device, "--shard", "0/1")
    assert "1 kept units are from another kind of device" in kiln(*BAKE).stderr
    assert snapshot(out) == snapshot(tmp_path / "tmp/alone")


def test_a_texture_finds_its_units_when_nothing_else_is_left_to_trace(kiln, tmp_path, out):
    write_inputs(tmp_path, TEXTURE.format(16) + volume([0, 1, 0]), 4)
    kiln(*BAKE, "--shard", "0/1")
    kiln(*BAKE, "--out", "tmp/other")
    (tmp_path / "tmp/other/main").rename(out / "main")
    assert unit_counts(kiln(*BAKE).stderr) == {"texture paint": (1, 0, 1)}


def test_bakes_and_a_shard_aimed_at_one_folder_leave_one_whole_result(kiln, tmp_path, unbroken, out):
    bakes = [start(kiln, tmp_path, *BAKE, "--threads", 1, *flags) for flags in ((), (), ("--shard", "0/2"))]
    for bake in bakes:
        messages = bake.communicate()[1]
        assert bake.returncode == 0, messages
    assert "unchanged" in kiln(*BAKE).stdout
    assert snapshot(out) == unbroken


def test_of_two_different_bakes_aimed_at_one_folder_one_is_refused(kiln, tmp_path, out):
    write_yard(tmp_path, even_sky(1) + volume([-2, 1, -2], [2, 3, 2]))
    bakes = {hour: start(kiln, tmp_path, *BAKE, "--threads", 1, "--anchors", hour) for hour in (9, 15)}
    messages = {hour: bake.communicate()[1] for hour, bake in bakes.items()}
    winner, loser = sorted(bakes, key=lambda hour: bakes[hour].returncode)
    assert (bakes[winner].returncode, bakes[loser].returncode) == (0, 1)
    assert "pass --force" in messages[loser]
    assert "unchanged" in kiln(*BAKE, "--anchors", winner).stdout
