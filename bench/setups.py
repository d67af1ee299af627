"""The scenes that Kiln and its peers are given, each with its light."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from gltf_builder import Scene

from bench import models
from bench.glb import EditedGlb
from bench.peers.task import Light
from bench.session import Bench, Json

CLAY = 0.6
# What a recipe's default sun and sky are at these hours.
DAYLIGHT = {
    8: Light([0.79456, 0.60565, 0.0431], [1.55648, 1.45691, 1.36894], [0.5, 0.7, 1]),
    12: Light([0, 0.93003, 0.36748], [1.92876, 1.8099, 1.70404], [0.5, 0.7, 1]),
    16: Light([-0.79456, 0.60565, 0.0431], [1.55648, 1.45691, 1.36894], [0.5, 0.7, 1]),
    19: Light([-0.88622, 0.11337, -0.44919], [0.6734, 0.42672, 0.20037], [0.17136, 0.2399, 0.34272]),
}
NO_SUN = {"sun": {"model": "fixed", "toward": [0, 1, 0], "color": [1, 1, 1], "irradiance": 0}}
DARK = {**NO_SUN, "sky": {"shade": {"12": [0, 0, 0]}}}


def outside_scene(name: str, bench: Bench) -> EditedGlb:
    return EditedGlb(bench.data(f"data/scenes/{name}.glb"))


def clay_scene(name: str, bench: Bench) -> EditedGlb:
    scene = outside_scene(name, bench)
    scene.make_clay(CLAY)
    return scene


@dataclass(frozen=True)
class Setup:
    """Under the default daylight, unless it is dark or has a panorama."""

    title: str
    build: Callable[[Bench], Scene]
    dark: bool = False
    panorama: str = ""
    for_cycles: bool = True  # or too large for Blender's importer

    def set_up(self, bench: Bench) -> Json:
        """Writes scene.glb, and returns the recipe's keys for the light."""
        self.build(bench).write(bench.folder / "scene.glb")
        if not self.panorama:
            return DARK if self.dark else {}
        (bench.folder / self.panorama).write_bytes(bench.data(f"data/skies/{self.panorama}").read_bytes())
        return {**NO_SUN, "sky": {"kind": "hdr", "path": self.panorama}}

    def light(self, bench: Bench, hour: int) -> Light:
        if self.dark or self.panorama:
            return Light([0, 1, 0], [0, 0, 0], [0, 0, 0], self.panorama and str(bench.folder / self.panorama))
        return DAYLIGHT[hour]


SPONZA = Setup("Sponza", partial(clay_scene, "sponza"))
SPONZA_HDR = Setup("Sponza under an HDR sky with a hard sun", SPONZA.build, panorama="kloppenheim_05_1k.hdr")
ROOM = Setup("The Grey & White Room", partial(clay_scene, "grey_white_room"))
ROOM_HDR = Setup("The Grey & White Room under a cloudy HDR sky", ROOM.build, panorama="aristea_wreck_puresky_1k.hdr")
STAIRCASE = Setup("The Wooden Staircase, lit by an emitter", partial(clay_scene, "wooden_staircase"), dark=True)
TREE = Setup("A tree of 6,000 solid leaves", lambda _: models.tree(6000, CLAY, cut_out=False))
FOLIAGE = Setup("A tree of 6,000 cut-out leaves", lambda _: models.tree(6000, CLAY, cut_out=True))
HILLS = Setup("Hills of 10 million triangles", lambda bench: models.hills(bench.side(2237), CLAY), for_cycles=False)
