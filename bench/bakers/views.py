"""Cubes, props and plates, which to a peer are all pinhole views."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from artifacts import AXES, read_manifest
from captures import RIGHTS, UPS, prop_cameras, read_cubes, read_prop
from gltf_builder import Array
from plate_files import Plate

from bench.error import blocks
from bench.glb import EditedGlb
from bench.peers.task import Light, Target
from bench.session import Bench, Json, write_toml
from bench.setups import Setup
from bench.versus import Baker, Elements

EVEN_SKY = [0.25, 0.35, 0.5]
EVEN_SKY_KEYS = {"kind": "room", "room": dict.fromkeys(("floor", "wall", "ceiling"), EVEN_SKY)}


def views(bench: Bench, shape: tuple[int, int], cameras: Sequence[Array], backdrop: bool = True) -> Target:
    """`cameras` are the origins, forwards, rights and ups."""
    arrays = zip(("origin", "forward", "right", "up"), np.broadcast_arrays(*cameras), strict=True)
    by_view = {name: np.array(values, float).reshape(-1, 3) for name, values in arrays}
    return Target("views", str(bench.folder / "scene.glb"), shape, backdrop, by_view)


def texels_of(target: Target, compared: Array | None = None) -> Elements:
    groups = blocks((len(target.arrays["origin"]), *target.shape))
    indices = np.arange(len(groups)) if compared is None else np.flatnonzero(compared)
    return Elements(target, indices, indices, groups[indices])


def reflection(position: Sequence[float], resolution: int, name: str = "cube") -> Json:
    low, high = ([x + step for x in position] for step in (-2, 2))
    return {"name": name, "position": position, "min": low, "max": high, "resolution": resolution}


@dataclass(frozen=True)
class Cube(Baker):
    position: Sequence[float]
    resolution: int

    def describe(self, bench: Bench) -> str:
        return f"a {self.resolution}² cube"

    def tables(self, bench: Bench, samples: int) -> Json:
        return {"reflection": [reflection(self.position, self.resolution)]}

    def read(self, bench: Bench) -> Array:
        return np.asarray(read_cubes(bench.out / "reflections/cube")[0])

    def elements(self, bench: Bench) -> Elements:
        return texels_of(views(bench, (self.resolution,) * 2, [np.array(self.position), AXES, RIGHTS, UPS]))


@dataclass(frozen=True)
class Prop(Baker):
    frames: int
    size: int

    def describe(self, bench: Bench) -> str:
        return f"{self.frames**2} frames in {self.size}²"

    def tables(self, bench: Bench, samples: int) -> Json:
        return {
            "prop": [{"name": "prop", "file": "scene.glb", "frames_per_side": self.frames, "atlas_size": self.size}]
        }

    def read(self, bench: Bench) -> Array:
        return np.asarray(read_prop(bench.out / "props/prop")[1])

    def elements(self, bench: Bench) -> Elements:
        side = self.size // self.frames
        target = views(bench, (side, side), prop_cameras(bench.out / "props/prop"), backdrop=False)
        return texels_of(target, self.read(bench)[0, ..., 3] > 0)


def plate_view(bench: Bench, manifest: Json) -> Target:
    camera = [np.array(manifest["camera"][name]) for name in ("origin", "forward", "right", "up")]
    return views(bench, (manifest["height"], manifest["width"]), camera)


def plate_lights(manifest: Json) -> list[Light]:
    return [Light(sun["direction"], [c * sun["intensity"] for c in sun["color"]], EVEN_SKY) for sun in manifest["suns"]]


def write_scene_file(bench: Bench, camera: Json, sky: Json) -> str:
    """Setups the folder's scene.glb."""
    model = EditedGlb(bench.folder / "scene.glb")
    model.spell_out_flat_normals()
    model.write(bench.folder / "scene.glb")
    everything = {"mesh": {"all": {"file": "scene.glb"}}, "object": [{"name": "all", "mesh": "all", "two_sided": True}]}
    light = {"sun": {"model": "daylight", "hour": 12}, "sky": sky}
    write_toml(bench.folder / "main.scene.toml", {"format": 1, "camera": camera, **everything, **light})
    return "main.scene.toml"


@dataclass(frozen=True)
class PlateView(Baker):
    camera: Json
    size: tuple[int, int]

    def describe(self, bench: Bench) -> str:
        return "a {} × {} plate".format(*self.size)

    def tables(self, bench: Bench, samples: int) -> Json:
        scene = write_scene_file(bench, self.camera, EVEN_SKY_KEYS)
        evenly = {"min_samples": samples, "max_samples": samples}
        return {"plates": {"scene": scene, "size": self.size, "overscan": 0, **evenly}}

    def read(self, bench: Bench) -> Array:
        return Plate(bench.out / "plates/main").colors()

    def elements(self, bench: Bench) -> Elements:
        return texels_of(plate_view(bench, read_manifest(bench.out / "plates/main")))

    def lights(self, bench: Bench, setup: Setup, hours: Sequence[int]) -> list[Light]:
        return plate_lights(read_manifest(bench.out / "plates/main"))
