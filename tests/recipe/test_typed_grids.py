"""A grid that divides as it is typed bakes, and reads back from end to end."""

import pytest
from gltf_builder import Scene, ground
from probe_scenes import ProbeBaker, even_sky, volume


@pytest.mark.parametrize(
    ("low", "high", "spacing", "count"),
    [
        ([0, 5, 0], [100, 5, 0], 0.1, 1001),
        ([-1000.3, 5.1, 0], [-999.1, 5.4, 0], 0.3, 10),
        ([70000.1, 5.1, 30000.3], [70000.8, 5.2, 30000.6], 0.1, 64),
    ],
)
def test_both_corners_are_lit(kiln, tmp_path, low, high, spacing, count):
    scene = Scene()
    scene.add("Speck", ground(0.01), scene.lambert())
    bake = ProbeBaker(kiln, tmp_path, "cpu")
    assert bake(scene, even_sky(1) + volume(low, high, spacing), samples=1).lobes[0].size == count * 18
    for corner in low, high:
        assert bake.sample(corner, [0, 1, 0]).min() > 0
