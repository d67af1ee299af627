"""What `bake`, `verify` and `sample` do with folders, flags and bad input."""

import json
import re
import subprocess

import numpy as np
import pytest
from artifacts import read_manifest, read_probes, snapshot
from gltf_builder import Scene, ground
from probe_scenes import ProbeBaker, even_sky, volume, write_scene

BAKE = ("bake", "--scene", "yard", "--device", "cpu")
SMALL = volume((0, 1, 0), (1, 1.5, 0))


def lawn():
    scene = Scene()
    scene.add("Ground", ground(10), scene.lambert())
    return scene


@pytest.fixture
def yard(tmp_path):
    return write_scene(tmp_path / "yard", lawn(), SMALL, samples=2, anchors=(8, 12.5))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "tmp/bakes/yard"


def test_a_bake_prints_a_line_per_anchor_and_records_the_same_rounds(kiln, yard, out):
    lines = kiln(*BAKE).stdout.splitlines()
    manifest = read_probes(out).manifest
    assert (manifest["anchors"], manifest["sample_count"], manifest["seed"]) == ([8, 12.5], 2, 7)
    assert manifest["dimensions"] == [3, 2, 1]
    for line, hour, rounds in zip(lines, ("8", "12.5"), manifest["rounds"], strict=True):
        found = re.fullmatch(
            rf"tmp/bakes/yard at {hour}h: 6 probes, (\d+) rounds, converged per round (.*), .+ s", line
        )
        assert 4 <= int(found[1]) == len(rounds["active"]) <= 64
        assert json.loads(found[2]) == (-np.diff([rounds["enabled"], *rounds["active"]])).tolist()
    assert [path.name for path in out.parent.iterdir()] == ["yard"]
    assert not list(out.glob(".*"))


def test_flags_override_the_recipe(kiln, yard, tmp_path):
    kiln(*BAKE, "--anchors", "6,9.25,18", "--samples", 1, "--name", "quick")
    manifest = read_manifest(tmp_path / "tmp/bakes/quick")
    assert (manifest["anchors"], manifest["sample_count"]) == ([6, 9.25, 18], 1)


def test_output_goes_under_the_git_roots_tmp(kiln, yard, tmp_path, out):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    kiln("bake", "--scene", ".", "--device", "cpu", cwd=yard)
    read_probes(out)
    kiln(*BAKE, "--out", tmp_path / "tmp/a/b")
    read_probes(tmp_path / "tmp/a/b")


@pytest.mark.parametrize("path", ["elsewhere", "tmp/../elsewhere", "tmp-too/out", "tmp/link/out", "{}/elsewhere"])
def test_output_outside_tmp_is_refused(kiln, yard, tmp_path, path):
    (tmp_path / "tmp").mkdir()
    (tmp_path / "tmp/link").symlink_to(yard)
    before = sorted(tmp_path.rglob("*"))
    assert "must be inside" in kiln(*BAKE, "--out", path.format(tmp_path), status=1).stderr
    assert sorted(tmp_path.rglob("*")) == before


def test_unchanged_is_skipped_and_different_needs_force(kiln, yard, out):
    def status(*flags):
        (artifact,) = json.loads(kiln(*BAKE, "--json", *flags).stdout)["artifacts"]
        assert (artifact["kind"], artifact["name"], artifact["folder"]) == ("probes", "main", "tmp/bakes/yard")
        return artifact["status"]

    assert status() == "baked"
    first, inode = snapshot(out), (out / "probe-000.bin").stat().st_ino
    assert status() == "unchanged" and (out / "probe-000.bin").stat().st_ino == inode
    assert status("--force") == "baked" and snapshot(out) == first
    for flags in (["--samples", 3], ["--anchors", 9]):
        assert "--force" in kiln(*BAKE, *flags, status=1).stderr
        assert snapshot(out) == first
    (out / "notes.txt").write_text("mine")
    assert status("--anchors", 9, "--force") == "baked"
    assert read_manifest(out)["anchors"] == [9] and not (out / "probe-001.bin").exists()
    assert (out / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("change", ["seed = 8\n", "latitude = 10\n", None])
def test_a_changed_input_is_a_different_result(kiln, yard, change):
    kiln(*BAKE)
    scene = lawn()
    if change is None:
        scene.node(0)["translation"] = [0, 0.1, 0]
    write_scene(yard, scene, (change or "") + SMALL, samples=2, anchors=(8, 12.5))
    assert "different result" in kiln(*BAKE, status=1).stderr


def test_several_volumes_get_named_subfolders_and_bake_apart(kiln, yard, out):
    write_scene(yard, lawn(), SMALL + volume((0, 2, 0), name="high"), samples=1)
    kiln(*BAKE)
    assert sorted(path.name for path in out.iterdir()) == ["high", "main", "source.json"]
    high = snapshot(out / "high")
    write_scene(yard, lawn(), SMALL + volume((0, 3, 0), name="higher"), samples=1)
    done = json.loads(kiln(*BAKE, "--json").stdout)["artifacts"]
    assert [(a["name"], a["status"]) for a in done] == [("main", "unchanged"), ("higher", "baked")]
    assert snapshot(out / "high") == high
    checked = [line.split(":")[0] for line in kiln("verify", "tmp").stdout.splitlines()]
    assert checked == [f"tmp/bakes/yard/{name}" for name in ("higher", "main")]


def test_bakes_at_once_leave_one_whole_result(kiln, yard, tmp_path, out):
    commands = [[kiln.path, *BAKE, "--force", "--threads", "1", "--samples", str(n)] for n in (1, 2, 2, 3)]
    bakes = [subprocess.Popen(c, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) for c in commands]
    assert [(bake.communicate()[1], bake.returncode) for bake in bakes] == [(b"", 0)] * 4
    kiln(*BAKE, "--samples", read_manifest(out)["sample_count"], "--name", "alone")
    assert snapshot(out) == snapshot(out.parent / "alone")


def edit_recipe(old, new):
    return lambda folder: (folder / "bake.toml").write_text((folder / "bake.toml").read_text().replace(old, new))


def with_geometry(**changes):
    def write(folder):
        scene = Scene()
        scene.add("Ground", ground(10).but(**changes))
        scene.json["accessors"][0].update(min=[-5, 0, -5], max=[5, 0, 5])
        scene.write(folder / "scene.glb")

    return write


BAD_INPUT = {
    "no recipe": (lambda folder: (folder / "bake.toml").unlink(), "bake.toml"),
    "no scene": (lambda folder: (folder / "scene.glb").unlink(), "scene.glb"),
    "cut off": (
        lambda folder: (folder / "scene.glb").write_bytes((folder / "scene.glb").read_bytes()[:-9]),
        "scene.glb",
    ),
    "index": (with_geometry(triangles=np.array([[0, 1, 99]])), "99"),
    "nan": (with_geometry(positions=np.full((4, 3), np.nan)), "finite|NaN"),
    "key": (edit_recipe("spacing", "spaceing"), r"bake.toml:\d+.*spaceing"),
    "type": (edit_recipe("samples = 2", 'samples = "2"'), r"bake.toml:4.*samples"),
    "grid": (edit_recipe("spacing = 0.5", "spacing = 0.3"), r"bake.toml:\d+.*does not divide"),
}


@pytest.mark.parametrize("case", BAD_INPUT)
def test_bad_input_gets_one_error_and_touches_nothing(kiln, yard, tmp_path, case):
    spoil, words = BAD_INPUT[case]
    kiln(*BAKE)
    before = snapshot(tmp_path / "tmp")
    spoil(yard)
    for command in ((*BAKE, "--force"), ("check", "--scene", "yard")):
        done = kiln(*command, status=1)
        assert not done.stdout and re.fullmatch(f"error: .*({words}).*\n", done.stderr)
    assert snapshot(tmp_path / "tmp") == before


def test_verify_names_each_damaged_file_and_goes_on(kiln, yard, out):
    write_scene(yard, lawn(), "".join(volume((0, 1, 0), name=name) for name in "abc"), samples=1)
    kiln(*BAKE)
    (out / "a/distances.bin").unlink()
    (out / "c/probe-000.bin").write_bytes(bytes(144))
    done = kiln("verify", "tmp/bakes/yard", status=1)
    assert re.fullmatch(r"tmp/bakes/yard/b: probes, \d+ bytes, ok\n", done.stdout)
    assert re.findall(r"error: tmp/bakes/yard/(\S+):", done.stderr) == ["a/distances.bin", "c/probe-000.bin"]
    assert "--force" in kiln(*BAKE, status=1).stderr
    kiln(*BAKE, "--force")
    kiln("verify", out)
    assert "no artifact" in kiln("verify", "yard", status=1).stderr
    assert "nowhere" in kiln("verify", "nowhere", status=1).stderr


def test_sample_blends_probes_and_hours(kiln, tmp_path):
    bake = ProbeBaker(kiln, tmp_path, "cpu")
    lobes = bake(lawn(), SMALL, samples=2, anchors=(6, 12)).lobes
    expected = np.einsum("a,p,l,aplc->c", [0.25, 0.75], [0.5, 0.5, 0, 0, 0, 0], [0, 0, 0, 1, 0, 0], lobes)
    np.testing.assert_allclose(bake.sample((0.25, 1, 0), (0, -4, 0), 10.5), expected, rtol=1e-4)


def test_sample_follows_a_slanted_lamp_also_just_past_the_volume(kiln, tmp_path):
    bake, floor = ProbeBaker(kiln, tmp_path, "cpu"), Scene()
    floor.add("Floor", ground(1), floor.lambert(0))
    lamp = '[[light]]\nname = "lamp"\nshape = "point"\nposition = [1, 3, 1]\nintensity = 3\n'
    bake(floor, even_sky(0) + lamp + volume((0, 2, 0)), samples=16)
    for normal in ((1, 1, 1), (1, 1, 0), (1, -1, 0), (-1, -1, -1)):
        cosine = max(sum(normal) / np.sqrt(3) / np.linalg.norm(normal), 0)
        for at in ((0, 2, 0), (0.001, 2, 0)):
            np.testing.assert_allclose(bake.sample(at, normal), cosine, atol=2e-3)  # half floats


def test_sample_takes_local_volumes_and_the_emitter_layer(kiln, tmp_path):
    bake = ProbeBaker(kiln, tmp_path, "cpu")
    bake(lawn(), even_sky(2) + volume((-1, 1, -1), (1, 3, 1), 1), samples=1)
    bake.out.rename(tmp_path / "fine")
    bake(lawn(), even_sky(1) + volume((0, 2, 0)), samples=1)
    np.testing.assert_allclose(bake.sample((0, 2, 0), (0, 1, 0), 12, "--local", "fine"), 2 * np.pi, rtol=0.01)
    lamp = "[[emitter]]\nposition = [0, 4, 0]\nradius = 0.1\ncolor = [1, 1, 1]\nintensity = 4\n"
    bake(lawn(), "emitter_layer = { direct = true }\n" + lamp + even_sky(0) + volume((0, 2, 0)))
    assert not bake.sample((0, 2, 0), (0, 1, 0)).any()
    np.testing.assert_allclose(bake.sample((0, 2, 0), (0, 1, 0), 12, "--emitters", 3), 3, rtol=0.02)


def test_sample_explains_what_it_cannot_answer(kiln, yard, out):
    kiln(*BAKE)
    query = ("--at", "9,9,9", "--normal", "0,1,0", "--hour", 12)
    done = kiln("sample", out, *query, "--fallback", "1,2,3")
    assert done.stdout == "1 2 3\n" and "from 0,1,0 to 1,1.5,0" in done.stderr
    assert "missing artifact file manifest.json" in kiln("sample", yard, *query, status=1).stderr
    assert "emitter_layer" in kiln("sample", out, *query, "--emitters", 1, status=1).stderr
    assert "--normal" in kiln("sample", out, *query, "--normal", "0,0,0", status=2).stderr
    assert "--at" in kiln("sample", out, *query, "--at", "1,2", status=2).stderr
