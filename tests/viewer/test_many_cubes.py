"""A page with more reflections than an array texture holds."""

import numpy as np
from browser import evaluate
from gltf_builder import Scene, box

COUNT, HOURS = 24, 16
LAYERS = "viewer.renderer.gl.getParameter(viewer.renderer.gl.MAX_ARRAY_TEXTURE_LAYERS)"
SIZE = "<style>#picture { width: 16px; height: 16px; }</style>"
MIDDLES = """ROOMS.map((x) => {
    const gl = viewer.renderer.gl, bytes = new Uint8Array(4);
    viewer.change({eye: [x, 0, 0.8], target: [x, 0, 0], sphereAt: [x, 0, 0]});
    viewer.draw();
    gl.readPixels(gl.drawingBufferWidth >> 1, gl.drawingBufferHeight >> 1, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, bytes);
    return [...bytes.slice(0, 3), gl.getError()];
})"""


def test_a_mirror_shows_its_own_room_wherever_the_camera_goes(kiln, tmp_path):
    """Each room glows green at its own strength, and the last ones also red, by a switchable light."""
    scene, tables = Scene(), ""
    for i in range(COUNT):
        glow = scene.emissive((i >= COUNT - 2, (i + 1) / COUNT, 0))
        scene.add(f"Room{i}", box((-1, -1, -1), (1, 1, 1), inward=True), glow, translation=(3 * i, 0, 0))
        tables += (
            f"[[reflection]]\nposition = [{3 * i}, 0, 0]\nmin = [{3 * i - 1}, -1, -1]\nmax = [{3 * i + 1}, 1, 1]\n"
        )
        tables += "resolution = 4\n"
    scene.write(tmp_path / "scene.glb")
    head = f'app = "test"\nscene = "scene.glb"\nsamples = 1\nanchors = {list(range(4, 4 + HOURS))}\n'
    light = f'[[light]]\nname = "last"\nnodes = ["Room{COUNT - 1}"]\nswitchable = true\n'
    (tmp_path / "bake.toml").write_text(head + light + tables)
    kiln("bake", "--scene", ".", "--out", "tmp/out", "--device", "cpu")
    kiln("view", "tmp/out")
    rooms = np.array([COUNT - 1, COUNT - 2, 0])
    address = "sphere=chrome&sphereRadius=0.3&curve=linear&exposure=0"
    expression = f"[{LAYERS}, {MIDDLES.replace('ROOMS', str((3 * rooms).tolist()))}]"
    layers, seen = evaluate(tmp_path / "tmp/out/view.html", expression, extra=SIZE, address=address)
    assert layers < 6 * COUNT * HOURS
    expected = np.stack([rooms >= COUNT - 2, (rooms + 1) / COUNT, 0 * rooms, 0 * rooms], axis=-1)
    np.testing.assert_allclose(((np.array(seen) / 255 + 0.055) / 1.055) ** 2.4, expected, atol=0.02, rtol=0.1)
