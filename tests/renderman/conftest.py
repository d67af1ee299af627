import numpy as np
import pytest
from rendered_files import read_cloud, read_tiff

# Fills the view of the default orthographic camera, with s along x and t along y.
SQUARE = 'Polygon "P" [-1 -1 1  1 -1 1  1 1 1  -1 1 1]'
BAKE_ALL = """Attribute "dice" "rasterorient" 0 Attribute "cull" "hidden" 0 "backfacing" 0"""


class Studio:
    """A folder in which a test writes shaders and renders scenes."""

    square = SQUARE

    def __init__(self, kiln, folder):
        self.kiln, self.folder = kiln, folder

    def write(self, **shaders):
        for name, text in shaders.items():
            (self.folder / f"{name}.sl").write_text(text)

    def run(self, text, *arguments, status=0):
        (self.folder / "scene.rib").write_text(text)
        self.done = self.kiln("render", "scene.rib", *(arguments or ("--threads", 1)), status=status)
        return self.done.stderr

    def scene(self, world, options="", size=8):
        return f"""Display "out.tif" "file" "rgba" Format {size} {size} 1 Quantize "rgba" 0 0 0 0
            PixelFilter "box" 1 1 {options}\nWorldBegin\n{world}\nWorldEnd"""

    def picture(self, world, options="", size=8):
        """Rows of floats, from the top."""
        self.run(self.scene(world, options, size))
        return read_tiff(self.folder / "out.tif")

    def refusal(self, world, options=""):
        return self.run(self.scene(world, options), status=1)

    def points(self, body, world=SQUARE, before="", options="", size=8, functions="", parameters="", given=""):
        """Runs `body` on the world's surfaces, and returns their s, t, world P and the Ci that it leaves."""
        self.write(
            probe=f"""{functions}
            surface probe({parameters}) {{
                {body};
                bake3d("probe.ptc", "Value,Place", P, normal 0, "Value", Ci, "Place", color(s, t, 0));
            }}"""
        )
        channels = 'DisplayChannel "color Value" DisplayChannel "color Place"'
        self.run(self.scene(f'{before}\n{BAKE_ALL} Surface "probe" {given}\n{world}', f"{channels} {options}", size))
        cloud = read_cloud(self.folder / "probe.ptc")
        s, t, _ = cloud.channels["Place"].T.astype(float)
        return s, t, cloud.records["p"].astype(float), cloud.channels["Value"].astype(float)

    def values(self, expressions, setup="", **keys):
        """s, t, and the color that each expression has there."""
        count = len(expressions)
        filled = "".join(f"all[{i}] = {expression};\n" for i, expression in enumerate(expressions))
        body = f"""{setup}; color all[{count}]; {filled}
            bake3d("all.ptc", "All", point(s, t, 0), normal 0, "coordsystem", "current", "All", all)"""
        options = f'DisplayChannel "color[{count}] All" {keys.pop("options", "")}'
        self.points(body, options=options, **keys)
        cloud = read_cloud(self.folder / "all.ptc")
        s, t, _ = cloud.records["p"].T.astype(float)
        return s, t, cloud.channels["All"].reshape(-1, count, 3).swapaxes(0, 1)

    def check(self, table, tolerance=2e-6, **keys):
        """Each key is an expression, and its value a number, a triple, or a function of s and t that gives one."""
        s, t, results = self.values(list(table), **keys)
        for (expression, expected), found in zip(table.items(), results, strict=True):
            wanted = expected(s, t) if callable(expected) else expected
            parts = wanted if isinstance(wanted, tuple) else (wanted,) * 3
            wanted = np.stack([np.broadcast_to(np.asarray(part, float), s.shape) for part in parts], -1)
            np.testing.assert_allclose(found, wanted, tolerance, tolerance, err_msg=expression)


@pytest.fixture
def studio(kiln, tmp_path):
    return Studio(kiln, tmp_path)
