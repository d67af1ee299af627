"""What a scene file's entries do to a plate."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from gltf_builder import Geometry, Scene, png_bytes, quad, turn
from numpy.testing import assert_allclose

FONT = Path("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf")
FRONT = (
    'camera = { at = [0, 0, 10], focal = 60 }\nsun = { model = "authored", toward = [0, 0, 1], irradiance = 3.14159 }\n'
)
SLANT = FRONT.replace("[0, 0, 1]", "[-1, 0, 1]")
WALL = '[[object]]\nname = "wall"\nmesh = "card"\nscale = 9\nat = [0, 0, -1]\n'
CARD = '[[object]]\nname = "card"\nmesh = "card"\n'
COLOURS = "".join(
    f"[materials.{name}]\nbase = {base}\nspecular = 0\n"
    for name, base in {"red": [1, 0, 0], "green": [0, 1, 0], "blue": [0, 0, 1], "white": [1, 1, 1]}.items()
)


@pytest.mark.parametrize(
    ("keys", "seen", "casts"),
    [
        ("", True, True),
        ('shadow = "only"', False, True),
        ('shadow = "none"', True, False),
        ("hidden = true", False, False),
        ("dynamic = true", False, False),
        ("rotate = [0, 180, 0]", False, True),
        ("rotate = [0, 180, 0]\ntwo_sided = true", True, True),
        ("scale = [-1, 1, 1]", True, True),
        ("clip = [[0, 1, 0, -0.3]]", False, False),
        ("clip = [[0, 1, 0, 0.3], [1, 0, 0, 0.3]]", True, True),
    ],
)
def test_what_is_seen_and_what_casts(studio, keys, seen, casts):
    plate = studio.bake(SLANT + WALL + CARD + keys)
    assert plate.ids[16, 16] == (2 if seen else 1)
    assert (plate.light("sun")[plate.at((1, 0, -1))].max() == 0) == casts
    assert len(plate.manifest["ids"]) == (1 if "hidden" in keys or "dynamic" in keys else 2)


def test_the_same_on_both_devices_and_far_from_the_origin(any_studio):
    def scene(x):
        view = SLANT.replace("at = [0, 0, 10]", f"at = [{x}, 0, 10], look_at = [{x}, 0, 0]")
        cut = f"at = [{x}, 0, 0]\nclip = [[1, 0, 0, {x}]]\n"
        hidden = f'[[object]]\nname = "ghost"\nmesh = "card"\nat = [{x - 1}, 1, 0]\nshadow = "only"\n'
        back = f'[[object]]\nname = "back"\nmesh = "card"\nat = [{x - 1}, -1, 0]\nrotate = [0, 180, 0]\n'
        return view + WALL.replace("[0, 0, -1]", f"[{x}, 0, -1]") + CARD + cut + hidden + back

    for x in (0, 100_000):
        plate = any_studio.bake(scene(x))
        assert np.array_equal(np.argwhere(plate.ids != 1)[[0, -1]], [[12, 12], [19, 15]])
        shadows = [
            plate.light("sun")[plate.at((x + dx, y, -1))].max() == 0 for dx, y in ((0.75, 0), (1.3, 0), (0, 1), (0, -1))
        ]
        assert shadows == [True, False, True, True]


def write_strips(folder):
    """Four strips from left to right, under a node that is moved away."""
    scene = Scene()
    rack = scene.add("Rack", parent=scene.add("Far", translation=(50, 0, 0)), rotation=turn((0, 0, 1), 90))
    for i, material in enumerate(["white.001", "white", "white", "unknown"]):
        strip = quad((0, 0, 0), (1, 0, 0), (0, 4, 0))
        scene.add(f"Strip.{i}", strip, scene.lambert(0.25, material), parent=rack, translation=(i - 1.5, 0, 0))
    scene.write(folder / "strips.glb")


def test_each_part_takes_the_first_material_that_applies(studio):
    write_strips(studio.folder)

    def strips(keys="", top="", nodes=""):
        mesh = f'strips = {{ file = "strips.glb", node = "Rack", nodes = {{ {nodes} }} }}'
        plate = studio.bake(
            f'{top}\n{FRONT}[[object]]\nname = "s"\nmesh = "strips"\n{keys}', meshes=mesh, library=COLOURS
        )
        return plate.light("sun")[16, 4::8]

    white, red, green, blue, own = (1, 1, 1), (1, 0, 0), (0, 1, 0), (0, 0, 1), (0.25,) * 3
    assert_allclose(strips(), [white, white, white, own], atol=0.004)
    node = '"Strip.1".material = "red", "Strip.2".hidden = true'
    assert_allclose(strips(top='fallback = "blue"', nodes=node), [white, red, (0, 0, 0), blue], atol=0.004)
    keys = 'material = "green"\nmaterials = { "Strip.0" = "blue" }'
    assert_allclose(strips(keys, nodes='"Strip.1".material = "red"'), [blue, green, green, green], atol=0.004)
    turned = strips(
        "rotate = [180, 0, 0]", nodes='"Strip.1".two_sided = true, "Strip.2" = { two_sided = true, shadow = "only" }'
    )
    assert_allclose(turned.max(axis=1), [0, 1, 0, 0], atol=0.004)


def test_unknown_nodes_and_missing_files_are_refused_unless_only_dynamic_entries_use_them(studio):
    write_strips(studio.folder)
    user = '[[object]]\nname = "s"\nmesh = "s"\n'
    assert 'did you mean "Rack"' in studio.refusal(user, meshes='s = { file = "strips.glb", node = "Rak" }')
    assert '"Strip.0"' in studio.refusal(user + 'materials."Strp.0" = "black"', meshes='s.file = "strips.glb"')
    assert "mesh.s.file: there is no file" in studio.refusal(user, meshes='s.file = "gone.glb"')
    moving = user + 'dynamic = true\ncontent = "c"\n[content.c]\nimage = "gone.png"\n'
    text = '[text.t]\ntext = "a"\nfont = "gone.ttf"\nsize = 1\ndynamic = true\n'
    assert studio.bake(moving + text, meshes='s.file = "gone.glb"').manifest["ids"] == []


def test_missing_normals_are_smoothed_across_shared_vertices(studio):
    corners = np.array([(-2, -2, -1), (0, -2, 0), (2, -2, -1), (-2, 2, -1), (0, 2, 0), (2, 2, -1)], float)
    scene = Scene()
    scene.add("roof", Geometry(corners, np.array([(0, 1, 4), (0, 4, 3), (1, 2, 4), (2, 5, 4)])))
    scene.write(studio.folder / "roof.glb")
    plate = studio.bake(FRONT + '[[object]]\nname = "r"\nmesh = "r"\n', meshes='r.file = "roof.glb"')
    across = plate.normals[16, 2:-2, 0]
    assert np.all(np.diff(across) > 0) and abs(across[len(across) // 2]) < 0.03


def test_a_gltfs_textures_and_cut_outs_are_traced(studio):
    scene = Scene()
    texture = scene.texture([[(255, 0, 0, 255), (0, 0, 255, 100)]], nearest=True)
    scene.add("leaf", quad((0, 0, 0), (4, 0, 0), (0, 4, 0)), scene.lambert(1, texture=texture, alphaMode="MASK"))
    scene.write(studio.folder / "leaf.glb")

    def halves(keys):
        scene = f'{FRONT}[[object]]\nname = "l"\nmesh = "l"\n{keys}'
        return studio.bake(scene, meshes='l.file = "leaf.glb"', library=COLOURS).light("sun")[16, 8::16]

    assert_allclose(halves(""), [(1, 0, 0), (0, 0, 0)], atol=0.004)
    assert_allclose(halves("alpha_cutoff = 0.2"), [(1, 0, 0), (0, 0, 1)], atol=0.004)
    assert_allclose(halves('material = "green"'), [(0, 1, 0), (0, 0, 0)], atol=0.004)


def test_content_is_laid_over_a_material_with_a_slot(any_studio):
    rows = [(255, 0, 0, 255), (0, 0, 255, 128), (0, 255, 0, 0), (128, 128, 128, 255)]
    (any_studio.folder / "c.png").write_bytes(png_bytes(np.repeat(rows, 8, axis=0)[:, None]))
    library = "[materials.paper]\nbase = [0.5, 0.5, 0.5]\nspecular = 0\ncontent_layer.slot = 0\n"
    scene = FRONT + 'content.c.image = "c.png"\n' + CARD + 'scale = 4\ncontent = "c"\n'
    plate = any_studio.bake(scene + 'material = "paper"', library=library)
    assert_allclose(plate.light()[4::8, 16], [(1, 0, 0), (0.25, 0.25, 0.75), (0.5,) * 3, (0.216,) * 3], atol=0.005)
    assert_allclose(any_studio.bake(scene).light()[4, 16], (0.6, 0.4, 0.2), atol=0.004)
    assert "shows no content" in any_studio.last.stderr


@pytest.mark.skipif(not FONT.exists(), reason="needs fonts-dejavu-core")
def test_text_is_ink_that_glows_or_is_lit_and_casts_no_shadow(studio):
    shutil.copy(FONT, studio.folder)
    text = f'[text.t]\ntext = "L"\nfont = "{FONT.name}"\nsize = 4\ncolor = [1, 0.5, 0.25, 0.8]\n'
    plate = studio.bake(SLANT + WALL + 'material = "white"\n' + text, library=COLOURS, size=[128, 128])
    ink = plate.ids == 0
    left, baseline = -4 * 1141 / 2048 / 2, -4 * (1901 - 483) / 2048 / 2  # from the font's own tables
    corners = np.array([(201, 0), (1130, 1493)]) * 4 / 2048 + (left, baseline)
    assert_allclose([plate.points[ink][:, :2].min(axis=0), plate.points[ink][:, :2].max(axis=0)], corners, atol=1 / 32)
    assert ink.sum() / 32**2 == pytest.approx((202 * 1493 + 727 * 170) * (4 / 2048) ** 2, rel=0.05)
    stem, notch = plate.at((-0.52, 0.5, 0)), plate.at((0.5, 0.5, 0))
    assert ink[stem] and not ink[notch]
    assert_allclose(plate.light()[stem], (0.8, 0.4, 0.2), atol=0.002)
    assert plate.light("sun")[stem].max() == 0 and np.array_equal(plate.light("sun"), plate.light("transfer"))

    lit = studio.bake(FRONT + text + "lit = true\n", size=[128, 128])
    assert_allclose(lit.light("sun")[stem], (0.8, 0.4, 0.2), atol=0.002)
    assert studio.bake(FRONT + text.replace("0.8]", "0.4]")).depth.max() == 0
    studio.bake(FRONT + text.replace('"L"', '"中"'))
    assert "no glyph for U+4E2D" in studio.last.stderr


def test_prefabs_and_tiles_are_traced_and_likely_mistakes_get_a_warning(studio):
    prefab = 'format = 1\nmesh.card.file = "card.glb"\n' + CARD
    (studio.folder / "tile.prefab.toml").write_text(prefab)
    (studio.folder / "lamp.prefab.toml").write_text(
        prefab + '[[light]]\nname = "l"\nposition = [0, 0, 1]\nintensity = 1'
    )
    tiles = 'tiles = [{ name = "t", origin = [-1.5, -1.5, 0], palette.x = "tile.prefab.toml", rows = [".x", "x."] }]\n'
    lamp = '[[object]]\nname = "lamp"\nprefab = "lamp.prefab.toml"\nat = [1.5, 1.5, 0]\nset."card.material" = "glass"\n'
    plate = studio.bake(FRONT + tiles + lamp, library="[materials.glass]\ntransmission = 1\n")
    assert plate.ids[4::8, 4::8].tolist() == [[0, 0, 0, 2], [0, 0, 0, 0], [0, 3, 0, 0], [4, 0, 0, 0]]
    assert [entry["object"] for entry in plate.manifest["ids"]] == ["lamp/card", "t[1,1]/card", "t[0,0]/card"]
    assert "does not follow its placement" in studio.last.stderr and "one-sided glass" in studio.last.stderr
