"""Whole levels, whose diffuse light an engine must draw as the viewer does.

    level = example_room()  # or game_level(test_data)
    level.export(kiln_path, folder, "godot")
    for view, reference in zip(level.views, level.viewer_pictures(kiln_path, folder)):
        assert error_by_eighth(picture_of(view), reference).max() < ALLOWED_ERROR

A picture is HEIGHT x WIDTH x 3 linear values, top row first, with +Y up and no antialiasing. It shows diffuse light
alone: materials keep their base colour and cut-outs, but have no metalness, specular or emission. The sky is black.
"""

import json
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from browser import evaluate
from engine_scenes import bake_and_export
from gltf_builder import Array
from numpy.typing import ArrayLike
from probe_scenes import volume

WIDTH, HEIGHT = 128, 64
ALLOWED_ERROR = 0.05

DRAW_DIFFUSE = """((views, size) => {
    const contents = readContents(), settings = {...defaultSettings(contents), sphere: "none"};
    const gl = document.createElement("canvas").getContext("webgl2");
    gl.getExtension("EXT_color_buffer_float");
    const renderer = new Renderer(gl, contents, settings), use = renderer.use.bind(renderer);
    renderer.use = (name, values) => use(name, name === "sky" ? {...values, sky_tint: [0, 0, 0]} : values);
    for (const {material} of renderer.world.parts)
        Object.assign(material.uniforms.material, {metalness: 0, specularWeight: 0, emission: [0, 0, 0]});
    const framebuffer = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
    for (const [slot, format] of [[gl.COLOR_ATTACHMENT0, gl.RGBA16F], [gl.DEPTH_ATTACHMENT, gl.DEPTH_COMPONENT24]]) {
        const buffer = gl.createRenderbuffer();
        gl.bindRenderbuffer(gl.RENDERBUFFER, buffer);
        gl.renderbufferStorage(gl.RENDERBUFFER, format, ...size);
        gl.framebufferRenderbuffer(gl.FRAMEBUFFER, slot, gl.RENDERBUFFER, buffer);
    }
    return views.map((view) => {
        Object.assign(settings, view);
        renderer.render(renderer.camera(size[0] / size[1]), framebuffer, size, Output.LINEAR);
        const codes = new Float32Array(4 * size[0] * size[1]);
        gl.readPixels(0, 0, ...size, gl.RGBA, gl.FLOAT, codes);
        return [...codes];
    });
})"""


@dataclass(frozen=True)
class View:
    name: str
    eye: Sequence[float]
    target: Sequence[float]
    hour: float
    fov: float = 50  # vertical, in degrees


@dataclass(frozen=True)
class Level:
    model: Path
    recipe: str
    views: Sequence[View]
    library: Path | None = None

    def export(self, kiln: Path, folder: Path, engine: str) -> Path:
        """Bakes into `folder`, exports into its `baked`, and returns `folder`."""
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self.model, folder / "scene.glb")
        if self.library:
            shutil.copyfile(self.library, folder / "materials.toml")
        (folder / "bake.toml").write_text(f'scene = "scene.glb"\napp = "test"\nsamples = 2\n{self.recipe}')
        bake_and_export(kiln, folder, engine)
        return folder

    def viewer_pictures(self, kiln: Path, folder: Path) -> Array:
        """One for each view, of the bake that export() left in `folder`."""
        subprocess.run([kiln, "view", "tmp/out", "--to", "view.html"], cwd=folder, check=True, capture_output=True)
        call = f"{DRAW_DIFFUSE}({json.dumps([asdict(view) for view in self.views])}, [{WIDTH}, {HEIGHT}])"
        codes = np.reshape(evaluate(folder / "view.html", call, start=False), (-1, HEIGHT, WIDTH, 4))[:, ::-1, :, :3]
        return np.where(codes < 0.04045, codes / 12.92, ((codes + 0.055) / 1.055) ** 2.4)


def example_room() -> Level:
    """With the example's sun, lamp, hours and library. Engines draw its glTF materials, which the library refines."""
    example = Path(__file__).parents[2] / "examples/room"
    recipe = f"""materials = "materials.toml"
keep_gltf_materials = true
anchors = [8, 12, 16]
day = 80
emitter = [{{ node = "Bulb", color = [1.0, 0.68, 0.33], intensity = 40.0, scales = [1.0, 0.25, 1.0] }}]
lightmap = {{ size = 256 }}
{volume((-2.4, 0.1, -2), (2.4, 2.5, 2), 0.8)}"""
    views = [
        View("from the door", (2, 1.4, -1.75), (-0.9, 1.05, 0.75), 12),
        View("from the window, between anchors", (-1, 1.6, 1.8), (0.3, 0.5, -1), 9.5),
        View("from the garden", (-1, 2.2, 6), (-1, 0.3, 2.2), 14, 35),
    ]
    return Level(example / "room.glb", recipe, views, example / "materials.toml")


def game_level(test_data: Path) -> Level:
    """A hut with lamps, on a terrain of 100 m."""
    recipe = f"""anchors = [9, 15]
day = 80
light_scale = 0.00146
lightmap = {{ size = 512 }}
{volume((0.5, 0.5, -5.5), (11.5, 2.5, -0.5), 1)}"""
    views = [
        View("the hall", (5.4, 1.6, -5.4), (1.5, 0.8, -1), 11),
        View("the store", (6.6, 1.6, -0.6), (10.5, 0.8, -4), 15),
        View("outside", (-5, 6, 9), (5, 0, -2), 10, 40),
    ]
    return Level(test_data / "cases/level/level.glb", recipe, views)


def without_lightmap(level: Level) -> Level:
    lines = [line for line in level.recipe.splitlines(keepends=True) if not line.startswith("lightmap")]
    return replace(level, recipe="".join(lines))


def example_room_by_probes() -> Level:
    """The garden lies outside the volume, under the sky alone. The engine draws the source model."""
    return without_lightmap(example_room())


def game_level_by_probes(test_data: Path) -> Level:
    """The volume reaches past the walls, which are thinner than its spacing."""
    level = without_lightmap(game_level(test_data))
    recipe = level.recipe.partition("[[volumes]]")[0].replace("[9, 15]", "[0, 9, 15]")
    night = View("the terrain by night", (-20, 15, 25), (5, -3, -2), 0, 35)
    around = volume((-1.125, -0.375, -7.125), (13.125, 3.375, 1.125), 0.75)
    return replace(level, recipe=recipe + around, views=[*level.views, night])


def eighths(picture: ArrayLike) -> Array:
    """The mean of each of 2 x 4 squares, over its pixels and colours."""
    return np.asarray(np.reshape(np.asarray(picture), (2, HEIGHT // 2, 4, WIDTH // 4, 3)).mean(axis=(1, 3, 4)))


def error_by_eighth(picture: ArrayLike, reference: ArrayLike) -> Array:
    """As a share of the reference's light."""
    return np.asarray(abs(eighths(picture) / eighths(reference) - 1))
