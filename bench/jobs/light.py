"""The light bakers beside their peers. Each pair of sizes is the CPU's, then the GPU's."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from bench import setups
from bench.bakers.lightmap import Lightmap
from bench.bakers.probes import Probes
from bench.bakers.views import Cube, PlateView, Prop
from bench.session import BOTH, Bench, Job
from bench.setups import Setup
from bench.table import Row
from bench.versus import ONE_ANCHOR, ONE_AND_FOUR, Baker, Samples, versus

Work = tuple[Baker, Samples]
Box = tuple[Sequence[float], Sequence[float]]

ATRIUM = (-7.5, 0.75, -4.5), (6, 8.25, 3.75)
GALLERY = (-9, 4.5, 2.25), (9, 7.5, 4.5)
COURT = (-6, 0.75, -1.5), (6, 5.25, 0.75)
STAIRWELL = (-1.5, 0.5, -4.5), (2, 5.5, -1.5)
LIVING_SPACE = (0.6, 0.4, -3.0), (4.2, 2.4, -0.6)
IN_THE_ROOM = (2.5, 1.3, -1.6)
ROOM_CAMERA = {"at": (4.9, 1.2, -2.3), "look_at": (0.5, 1.1, -1.2), "fov": 55}


def probes(box: Box, spacing: float, bench: Bench) -> Work:
    """Cycles counts its samples by the lobe, and Mitsuba by the probe."""
    return Probes(*box, spacing / bench.pick(1, 2), bench.pick(128, 2048)), Samples(16, 1024, 16384)


def image_samples(bench: Bench) -> Samples:
    return bench.pick(Samples(64, 16, 16), Samples(128, 64, 64))


def cube(position: Sequence[float], bench: Bench) -> Work:
    return Cube(position, bench.side(bench.pick(128, 512))), image_samples(bench)


def prop(bench: Bench) -> Work:
    samples = bench.pick(Samples(64, 32, 16), Samples(256, 64, 64))  # with 16, Cycles' fixed cost hides its sampling
    return Prop(bench.pick(4, 8), bench.side(bench.pick(512, 2048))), samples


def plate(bench: Bench) -> Work:
    width, height = bench.pick((448, 256), (1920, 1080))
    return PlateView(ROOM_CAMERA, (bench.side(width), bench.side(height))), image_samples(bench)


def lightmap(bench: Bench) -> Work:
    size = max(bench.side(bench.pick(512, 1024)), 256)  # Sponza's charts fit no smaller page
    return Lightmap(size), bench.pick(Samples(64, 16, 16), Samples(256, 64, 64))


def job(name: str, setup: Setup, work: Callable[[Bench], Work], anchor_sets: Sequence[Sequence[int]]) -> Job:
    def run(bench: Bench) -> Iterator[Row]:
        return versus(bench, setup, *work(bench), anchor_sets)

    return Job(name, run, BOTH)


JOBS = [
    job("probes", setups.SPONZA, partial(probes, ATRIUM, 0.75), ONE_AND_FOUR),
    job("cubes", setups.ROOM, partial(cube, IN_THE_ROOM), ONE_AND_FOUR),
    job("props", setups.TREE, prop, ONE_AND_FOUR),
    job("plates", setups.ROOM, plate, ONE_AND_FOUR),
    job("lightmaps", setups.SPONZA, lightmap, ONE_AND_FOUR),
    job("gallery", setups.SPONZA, partial(probes, GALLERY, 0.75), ONE_ANCHOR),
    job("hdr", setups.SPONZA_HDR, partial(probes, COURT, 0.75), ONE_ANCHOR),
    job("staircase", setups.STAIRCASE, partial(probes, STAIRWELL, 0.5), ONE_ANCHOR),
    job("foliage", setups.FOLIAGE, prop, ONE_ANCHOR),
    job("untuned-room", setups.ROOM_HDR, partial(probes, LIVING_SPACE, 0.4), ONE_ANCHOR),
    job("untuned-stairwell", setups.STAIRCASE, partial(cube, (0.5, 1.5, -3)), ONE_ANCHOR),
    job("untuned-hills", setups.HILLS, partial(cube, (0, 1.5, 0)), ONE_ANCHOR),
]
