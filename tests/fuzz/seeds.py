"""Usage: seeds.py <kiln> <runs> <folder>...

Puts seeds in <runs>/<fuzzer>/corpus: tiny bakes of every kind, the manual's recipes, and the small inputs and
artifacts that lie in the folders. A seed of several files is packed as tests/support/fuzz_files.h unpacks it.
"""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from gltf_builder import write_hdr
from ies_files import ies_text
from long_bakes import EVERY_KIND
from PIL import Image

ROOT = Path(__file__).parents[2]
LARGEST_SEED = 100_000
FORMATS = {
    "ambient_cube": "probes",
    "probe_tree": "probes",
    "cube_array": "reflection",
    "radiance": "prop",
    "shader_texture": "texture",
    "lightmap": "lightmap",
    "plate": "plate",
}
ENDINGS = {
    "gltf": (".gltf", ".glb"),
    "recipe": ("bake.toml",),
    "index": ("source.json",),
    "scene": (".scene.toml",),
    "rib": (".rib",),
    "shader": (".sl",),
    "cloud": (".ptc",),
    "brickmap": (".bm",),
    "ies": (".ies",),
    "ktx2": (".ktx2",),
    "image": (".png", ".jpg", ".webp", ".tif", ".exr", ".hdr"),
}
LIGHTS = """
[[light]]
name = "porch"
shape = "point"
position = [0.2, 1, 0]
intensity = 1
mode = "mixed"
switchable = true
"""


def bake_every_kind(kiln, folder):
    shutil.copytree(EVERY_KIND, folder, dirs_exist_ok=True)
    for flags in ([], ["--detail"]):
        subprocess.run([kiln, "bake", "--scene", ".", "--device", "cpu", *flags], cwd=folder, check=True)
    recipe = folder / "bake.toml"
    recipe.write_text(recipe.read_text() + LIGHTS)
    subprocess.run([kiln, "bake", "--scene", ".", "--device", "cpu", "--name", "lights"], cwd=folder, check=True)
    recipe.write_text(recipe.read_text().replace("spacing = 0.5", "budget = 40_000"))
    subprocess.run([kiln, "bake", "--scene", ".", "--device", "cpu", "--name", "tree"], cwd=folder, check=True)


def write_images(folder):
    pixels = np.random.default_rng(1).integers(0, 256, (9, 11, 3), np.uint8)
    picture = Image.fromarray(pixels)
    for name in ("a.png", "a.jpg", "a.webp", "a.tif"):
        picture.save(folder / name)
    picture.save(folder / "progressive.jpg", progressive=True)
    picture.save(folder / "packed.tif", compression="tiff_lzw")
    picture.convert("P").save(folder / "palette.png")
    write_hdr(folder / "a.hdr", pixels / 64)


def write_profiles(folder):
    spans = {
        "C": ([0], [0, 90], [0, 90, 180], [90, 200, 270], [0, 120, 360]),
        "B": ([0, 90], [-90, 90]),
        "A": ([0, 45],),
    }
    for kind, horizontals in spans.items():
        for number, horizontal in enumerate(horizontals):
            tilt = "INCLUDE\n1\n2\n0 90\n1 0.9" if number % 2 else "NONE"
            (folder / f"{kind}{number}.ies").write_text(ies_text([0, 45, 90], horizontal, [9, 4.5, 0], kind, tilt=tilt))


def write_manuals_recipes(folder):
    """Those that are not whole are added to something that is."""
    scene_file, head = (
        (EVERY_KIND / "floor.scene.toml").read_text(),
        (EVERY_KIND / "bake.toml").read_text().split("\n\n")[0],
    )
    for page in (ROOT / "docs").glob("*.md"):
        for number, text in enumerate(re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL)):
            if page.stem == "scene-files":
                (folder / f"{number}.scene.toml").write_text(text if "format" in text else scene_file + text)
            else:
                (folder / f"{page.stem}-{number}-bake.toml").write_text(text if "app =" in text else f"{head}\n{text}")


def packed(main, others):
    return main.read_bytes() + b"".join(
        f"\n~~~~{path.relative_to(main.parent)}\n".encode() + path.read_bytes() for path in others
    )


def named_beside(main):
    """The small files beside `main` that it names, and those that they name."""
    found, beside = [main], [p for p in main.parent.iterdir() if p.is_file() and p.stat().st_size < LARGEST_SEED / 2]
    for path in found:
        text = path.read_bytes()
        found += [p for p in beside if p not in found and (p.stem if p.suffix == ".sl" else p.name).encode() in text]
    return found[1:]


def artifact_seed(manifest):
    try:
        fields = json.loads(manifest.read_bytes())
    except ValueError:
        return
    kind = next((kind for word, kind in FORMATS.items() if word in str(fields.get("format"))), None)
    files = [p for p in sorted(manifest.parent.rglob("*")) if p.is_file() and p != manifest and p.suffix != ".sha256"]
    if kind or "parts" in fields:
        yield kind or "detail", packed(manifest, files)


def seeds_in(folder):
    for path in sorted(folder.rglob("*")):
        if not path.is_file() or path.stat().st_size > LARGEST_SEED:
            continue
        if path.name == "manifest.json":
            yield from artifact_seed(path)
        for fuzzer, endings in ENDINGS.items():
            if path.name.endswith(endings):
                has_company = fuzzer in ("gltf", "recipe", "scene", "rib", "shader")
                seed = packed(path, named_beside(path) if has_company else [])
                yield fuzzer, re.sub(rb"Format \d+ \d+", b"Format 4 4", seed)  # a large picture only takes longer


def main(kiln, runs, *folders):
    with tempfile.TemporaryDirectory() as name:
        own = Path(name)
        bake_every_kind(kiln.resolve(), own)
        write_images(own)
        write_profiles(own)
        write_manuals_recipes(own)
        for folder in (own, *folders):
            for fuzzer, seed in seeds_in(folder):
                if len(seed) <= LARGEST_SEED:
                    corpus = runs / fuzzer / "corpus"
                    corpus.mkdir(parents=True, exist_ok=True)
                    (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
