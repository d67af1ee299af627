"""Ten times the job takes about ten times the processor time and memory, or less. `pytest -s` prints the figures."""

import subprocess

import pytest
from gltf_builder import Scene, box, ground
from long_bakes import BAKE, is_sanitized
from probe_scenes import even_sky, volume, write_scene

MOST_GROWTH = 20  # sorting and caches add to the 10; the square of the job would give 100


@pytest.fixture(autouse=True)
def unsanitized(kiln):
    if is_sanitized(kiln):
        pytest.skip("it would measure the sanitizer")


def triangles(count):
    scene = Scene()
    scene.add("Ground", ground(100, cuts=round((count / 2) ** 0.5)), scene.lambert())
    return scene


def parts(count):
    scene = Scene()
    mesh = scene.mesh((box([0, -0.5, 0], [0.5, 0, 0.5]), scene.lambert()))
    for i in range(count):
        scene.add(f"Crate {i}", mesh=mesh, translation=(i % 100 - 50, 0, i // 100 - count // 200))
    return scene


def cost(kiln, folder, scene, tables=""):
    """Processor seconds and peak megabytes. A child of this process would inherit its peak."""
    write_scene(folder / "scene", scene, even_sky(1) + volume([0, 1, 0]) + tables, samples=4)
    command = ["time", "--format", "%U %S %M", kiln.path, *BAKE, "--force", "--threads", "1"]
    user, system, peak = subprocess.run(command, cwd=folder, capture_output=True, check=True).stderr.split()[-3:]
    return float(user) + float(system), int(peak) * 1024 / 1e6


@pytest.mark.parametrize(("make", "usual"), [(triangles, 200_000), (parts, 10_000)])
def test_ten_times_the_scene(kiln, tmp_path, make, usual):
    costs = {count: cost(kiln, tmp_path, make(count)) for count in (usual, 10 * usual)}
    for count, (seconds, megabytes) in costs.items():
        print(f"{count:,} {make.__name__}: {seconds:.2f} s, {megabytes:.0f} MB")
    assert all(large < MOST_GROWTH * small for small, large in zip(*costs.values(), strict=True))


def test_props_add_to_the_scene_and_do_not_multiply_it(kiln, tmp_path):
    prop = '[[prop]]\nname = "p{0}"\nnode = "Crate {0}"\nframes_per_side = 2\natlas_size = 16\nanchors = [9]\n'
    scene = parts(100_000)
    one, many = (cost(kiln, tmp_path, scene, "".join(map(prop.format, range(count))))[0] for count in (1, 50))
    assert many < 5 * one  # loading the scene for each would give about 25
