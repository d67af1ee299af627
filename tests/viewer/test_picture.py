"""The page's picture of the example room, against a path trace of the same camera."""

import json
from pathlib import Path

import numpy as np
from browser import evaluate
from gltf_builder import Scene, ground, turn
from plate_files import Plate
from probe_scenes import even_sky, write_scene

ROOM = Path(__file__).parents[2] / "examples/room/room.glb"
WIDTH, HEIGHT, BLOCK = 128, 72, 8
STOPS = -1  # keeps all but the sky below white
HOSTILE = "</script><!--<script><img src=x onerror=window.viewer=0>"
SUN = "toward = [0.3, 0.7, 0.65], color = [1, 0.9, 0.8], irradiance = 2"
SKY = 'sky = { kind = "room", room = { floor = [0.5, 0.5, 0.5], wall = [0.7, 0.8, 1], ceiling = [0.6, 0.8, 1.2] } }'
RECIPE = f"""app = "test"
scene = "room.glb"
anchors = [12]
samples = 2
sun = {{ model = "fixed", {SUN} }}
{SKY}
volumes = [{{ name = "room", min = [-2.4, 0.1, -2], max = [2.4, 2.5, 2], spacing = 0.8 }}]
lightmap = {{ size = 256, samples = 8 }}
[plates]
scene = "room.scene.toml"
size = [{WIDTH}, {HEIGHT}]
overscan = 0
min_samples = 32
max_samples = 32
"""
SCENE_FILE = f"""format = 1
sun = {{ model = "authored", hour = 12, {SUN} }}
{SKY}
camera = {{ at = [2, 1.4, -1.75], look_at = [-0.9, 1.05, 0.75], fov = 50 }}
trace = {{ filter_glossy = 0.2 }}
mesh.room.file = "room.glb"
object = [{{ name = "room", mesh = "room" }}]
"""
TOUR = """(() => {
    const { canvas, renderer, settings } = viewer, gl = renderer.gl, seen = {};
    function picture(changes) {
        viewer.change(changes);
        viewer.draw();
        const bytes = new Uint8Array(4 * canvas.width * canvas.height);
        gl.readPixels(0, 0, canvas.width, canvas.height, gl.RGBA, gl.UNSIGNED_BYTE, bytes);
        return [...bytes];
    }
    const send = (type, clientX, clientY) =>
        canvas.dispatchEvent(new PointerEvent(type, { clientX, clientY, bubbles: true }));
    seen.lightmap = picture({});
    element("controls").elements.lightmap.click();
    seen.probes = picture({});
    send("pointerdown", 90, 10), send("pointerup", 90, 10);
    seen.names = [element("name").textContent, element("status").textContent];
    seen.eyes = [settings.eye];
    send("pointerdown", 10, 10), send("pointermove", 30, 10), send("pointerup", 30, 10);
    seen.eyes.push(settings.eye);
    seen.target = settings.target;
    seen.plate = picture({ view: "plate main" });
    seen.sphere = picture({ sphere: "matte", sphereAt: [-0.9, 0.55, 1], sphereRadius: 0.25 });
    seen.error = gl.getError();
    return seen;
})()"""


def copy_room_with_a_hostile_name(to):
    data = ROOM.read_bytes()
    length = int.from_bytes(data[12:16], "little")
    text = data[20 : 20 + length].replace(b'"WallWest"', json.dumps(HOSTILE).encode())
    text += b" " * (-len(text) % 4)
    chunks = len(text).to_bytes(4, "little") + b"JSON" + text + data[20 + length :]
    to.write_bytes(data[:8] + (12 + len(chunks)).to_bytes(4, "little") + chunks)


def radiance_of(pixels, width=WIDTH, height=HEIGHT):
    codes = np.reshape(pixels, (height, width, 4))[::-1, :, :3] / 255
    return np.where(codes < 0.04045, codes / 12.92, ((codes + 0.055) / 1.055) ** 2.4) / 2**STOPS


def blocks_of(radiance):
    """Means over blocks, in which the path trace's noise is small."""
    shown = np.minimum(radiance, 2**-STOPS)
    return shown.reshape(HEIGHT // BLOCK, BLOCK, WIDTH // BLOCK, BLOCK, 3).mean(axis=(1, 3, 4))


def test_the_example_room_looks_like_its_path_trace(kiln, tmp_path):
    copy_room_with_a_hostile_name(tmp_path / "room.glb")
    (tmp_path / "bake.toml").write_text(RECIPE)
    (tmp_path / "room.scene.toml").write_text(SCENE_FILE)
    out = tmp_path / "tmp/<b>&amp;"
    kiln("bake", "--scene", ".", "--out", out, "--device", "cpu")
    kiln("view", out, "--to", "page.html")
    size = f"<style>#picture {{ width: {WIDTH}px; height: {HEIGHT}px; }}</style>"
    seen = evaluate(tmp_path / "page.html", TOUR, extra=size, address=f"curve=linear&exposure={STOPS}&sphere=none")
    assert seen["error"] == 0

    plate = Plate(out / "plates/main")
    traced = blocks_of(plate.light("color"))
    errors = {name: abs(blocks_of(radiance_of(seen[name])) / traced - 1) for name in ("lightmap", "probes", "plate")}
    for name, error in errors.items():
        print(f"{name}: mean error {error.mean():.1%}, median {np.median(error):.1%}")
    assert errors["lightmap"].mean() < 0.12
    assert errors["probes"].mean() < 0.25
    assert errors["plate"].max() < 0.03

    # The sphere takes from sunlit texels the sun's share, and no more.
    taken, sun = (radiance_of(seen["plate"]) - radiance_of(seen["sphere"])).sum(axis=2), plate.light("sun").sum(axis=2)
    assert ((sun > 0.1) & (abs(taken - sun) < 0.05 * sun)).sum() >= 5
    assert (taken != 0).mean() < 0.1

    assert seen["names"] == [out.name, HOSTILE]
    before, after = np.subtract(seen["eyes"], seen["target"])
    assert np.linalg.norm(after - before) > 0.5
    assert np.isclose(np.linalg.norm(after), np.linalg.norm(before))


def test_directional_lamps_shine_scaled_and_cast_their_own_shadows(kiln, tmp_path):
    """Red and blue come in at 45 degrees from either side of a black slab, which is 1 m above a floor of albedo 0.5."""
    scene = Scene()
    scene.add("Floor", ground(8), scene.lambert(0.5))
    scene.add("Slab", ground(1, y=1), scene.lambert(0))
    for color, angle in (([1, 0, 0], -45), ([0, 0, 1], -135)):
        scene.light("Lamp", "directional", 400, {"color": color}, rotation=turn((1, 0, 0), angle).tolist())
    write_scene(tmp_path, scene, "light_scale = 0.01\n" + even_sky(0) + "[lightmap]\nsize = 32\n")
    kiln("bake", "--scene", ".", "--out", "tmp/out", "--device", "cpu")
    kiln("view", "tmp/out", "--to", "page.html")
    middles = """[-1, 1, 3].map((z) => {
        const gl = viewer.renderer.gl, bytes = new Uint8Array(4);
        viewer.change({ eye: [2, 0.5, z], target: [0, 0, z], fov: 1 });
        viewer.draw();
        gl.readPixels(4, 4, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, bytes);
        return [...bytes];
    })"""
    size = "<style>#picture { width: 9px; height: 9px; }</style>"
    seen = evaluate(tmp_path / "page.html", middles, extra=size, address=f"curve=linear&exposure={STOPS}&sphere=none")
    lit = 4 * np.cos(np.pi / 4) * 0.5 / np.pi
    np.testing.assert_allclose(radiance_of(seen, 1, 3)[:, 0], [[lit, 0, lit], [lit, 0, 0], [0, 0, lit]], atol=0.01)
