import pytest
from captures import even_sky, write_recipe
from lightmap_files import Lightmap


@pytest.fixture
def bake(kiln, tmp_path):
    """Bakes a scene (or the scene.glb that is there) with some [lightmap] keys, and reads the result."""

    def run(scene, keys, light=None, *flags, samples=16, anchors=(12,), status=0):
        if scene:
            scene.write(tmp_path / "scene.glb")
        write_recipe(tmp_path, f"{even_sky(1) if light is None else light}\n[lightmap]\n{keys}\n", anchors, samples)
        run.done = kiln("bake", "--scene", ".", "--out", "tmp/out", "--force", *flags, status=status)
        return Lightmap(run.folder) if status == 0 else run.done.stderr

    run.folder = tmp_path / "tmp/out/lightmap"
    return run
