"""kiln bake --detail, as a user drives it. Pages are read with Pillow."""

import json
import math

import numpy as np
import pytest
from artifacts import snapshot
from detail_files import MAPS, Atlas
from detail_scenes import CRINKLE, GRIME, layer, material, patch, scene_of
from gltf_builder import merge, quad


def srgb_bytes(light):
    return 255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * np.maximum(light, 0) ** (1 / 2.4) - 0.055)


def test_manifest_and_printed_lines(bake, kiln):
    done = bake(scene_of(a=patch((0.3, 0.5), (0.6, 1)), b=patch()), table="size = 128\nsizes = {b = 64}\n")
    atlas = Atlas(done.folder)
    manifest = atlas.manifest
    hashes = [manifest.pop("input_hash")] + [part.pop("input_hash") for part in manifest["parts"]]
    assert len({bytes.fromhex(each) for each in hashes}) == 3 and all(len(each) == 64 for each in hashes)
    psnr, files = manifest.pop("psnr"), manifest.pop("files")
    assert [entry["path"] for entry in files] == [f"page-000-{name}.ktx2" for name in MAPS]
    assert len((done.folder / "manifest.sha256").read_bytes()) == 64
    total, blocks, texels = sum(map(len, atlas.files.values())), 1024 + 256 + 64 + 16 + 4, 128 * 128 * 341 // 256
    a = {"part": 0, "node": "a", "size": 128, "crop": [16, 48, 80, 80], "page": 0, "at": [0, 0], "uv_set": 0}
    b = {"part": 1, "node": "b", "size": 64, "crop": [0, 0, 64, 64], "page": 0, "at": [80, 0], "uv_set": 0}
    assert manifest == {
        "schema_version": 2,
        "format": "detail-atlas",
        "padding": 8,
        "align": 16,
        "page": {"width": 256, "height": 128, "count": 1, "levels": 5},
        "maps": {"base": "bc7-srgb", "normal": "bc5", "roughness": "bc4"},
        "total_bytes": total,
        "vram_bytes": 2 * 40 * blocks,
        "decoded_vram_bytes": 2 * 12 * texels,
        "parts": [
            a | {"scale": [0.5, 1], "offset": [-16 / 256, -48 / 128], "bytes": 40 * (400 + 100 + 25 + 9 + 4)},
            b | {"scale": [0.25, 0.5], "offset": [80 / 256, 0], "bytes": 40 * (256 + 64 + 16 + 4 + 1)},
        ],
    }
    assert done.stdout.splitlines()[:4] == [
        "detail part 0 a: 128², crop 80×80 at (16, 48)",
        "detail part 1 b: 64², crop 64×64 at (0, 0)",
        "detail bake: 2 parts on 1 pages of 256×128",
        f"detail bake: 2 parts, largest 128², 1 pages of 256×128, {total} bytes on disk, {80 * blocks} bytes in VRAM "
        f"({24 * texels} decoded), {12 * (128**2 + 64**2)} bytes as full-tile maps; PSNR "
        + ", ".join(f"{name} {psnr[name]:.1f} dB" for name in MAPS),
    ]
    assert "ok" in kiln("verify", done.folder.parent).stdout


def test_psnr_is_what_an_outside_decoder_finds(bake, library_calls, tmp_path):
    atlas = Atlas(bake(scene_of(a=patch((0.2, 0.2), (0.7, 0.9), size=3)), table="size = 128\n").folder)
    library_calls("pages", tmp_path / "scene", tmp_path / "raw")
    (x, y), (width, height), page = atlas.parts["a"]["at"], atlas.parts["a"]["crop"][2:], atlas.manifest["page"]
    source = np.fromfile(tmp_path / "raw0-base", np.uint8).reshape(page["height"], page["width"], 4)
    decoded = atlas.crop("a", "base")
    mean_square = np.mean((decoded[..., :3] - source[y : y + height, x : x + width, :3]) ** 2)
    assert atlas.manifest["psnr"]["base"] == pytest.approx(10 * math.log10(255**2 / mean_square), abs=0.001)
    assert (decoded[..., 3] == 255).all()


def test_a_flat_normal_is_lossless_and_padding_surrounds_the_part(bake):
    done = bake(
        scene_of(a=patch((0.25, 0.25), (0.5, 0.5))), table="size = 64\npadding = 3\n", library=material("worn", GRIME)
    )
    atlas = Atlas(done.folder)
    assert atlas.manifest["psnr"]["normal"] is None and "normal lossless" in done.stdout
    y, x = np.indices((48, 48))
    steps = np.maximum(abs(x - 23.5) - 7.5, 0) + np.maximum(abs(y - 23.5) - 7.5, 0)
    assert (atlas.crop("a", "normal")[..., :2] == np.where(steps <= 3, 128, 0)[..., None]).all()


def test_texels_show_the_layers_at_their_world_position(bake):
    """Planks of one tone and no figure leave only seams, at multiples of their width along Z."""
    planks = layer("plank_wood", 0.5, 0, 0, 0, 0, 0, 0, 0.1)
    scene = scene_of(a=patch())
    scene.node(0)["translation"] = [0, 0, 0.125 + 1 / 512]
    atlas = Atlas(bake(scene, table="size = 256\n", library=material("worn", planks, base=(0.5, 0.3, 0.004))).folder)
    v = (np.arange(256) + 0.5) / 256
    column = atlas.at_uv("a", "base", np.full(256, 0.5), v)[:, :3]
    assert list(np.flatnonzero(column[:, 0] < 120)) == [95, 223]  # z = 0 and 0.5
    assert abs(column[40] - srgb_bytes(0.78 * 1.08 * np.array([0.5, 0.3, 0.004]))).max() <= 0.5
    assert abs(atlas.at_uv("a", "roughness", 0.5, 0.2)[0] - 255 * 0.6 * 0.85**0.5) <= 0.5


def test_noise_finer_than_a_texel_fades_instead_of_aliasing(bake):
    library = material("worn", layer("value", frequency=16))
    atlas = Atlas(bake(scene_of(near=patch(size=1), far=patch(size=20)), library=library).folder)
    assert atlas.crop("near", "base")[..., 0].std() > 10
    assert (abs(atlas.crop("far", "base")[..., :3] - srgb_bytes(np.array([0.5, 0.3, 0.1]))) <= 0.5).all()


def test_normals_lean_down_the_slope_in_the_frame_of_texcoord_0(bake):
    """`value` shows the very noise whose slope `crinkle` takes, so the two maps must agree however the UVs lie."""
    library = material("worn", layer("value", frequency=3), layer("crinkle", 3, 0, 0.5), base=(0.4, 0.4, 0.4))
    square, uvs = patch(), np.asarray(patch().uvs)
    layouts = {"plain": uvs, "mirrored": uvs * (-1, 1) + (1, 0), "swapped": uvs[:, ::-1]}
    scene = scene_of(**{name: square.but(uvs=each) for name, each in layouts.items()}, flat=square.but(normals=None))
    scene.add("reflected", square, 0, scale=(-1, 1, 1))
    atlas = Atlas(bake(scene, library=library).folder)
    for node in atlas.parts:
        down, across = np.gradient(atlas.crop(node, "base")[..., 0].astype(float))
        normal = atlas.crop(node, "normal") - 127.5
        assert np.corrcoef(across.ravel(), normal[..., 0].ravel())[0, 1] < -0.8, node
        assert np.corrcoef(down.ravel(), normal[..., 1].ravel())[0, 1] < -0.8, node


def test_texcoord_1_lays_out_and_texcoord_0_still_feeds_the_layers(bake):
    square = patch()
    turned = square.but(uvs1=np.asarray(square.uvs)[:, ::-1])
    tiling = square.but(uvs=np.asarray(square.uvs) * 5, uvs1=square.uvs)
    done = bake(scene_of(first=square, second=turned, tiling=tiling), library=material("worn", layer("leaf"), CRINKLE))
    atlas = Atlas(done.folder)
    assert atlas.manifest["schema_version"] == 3 and "through TEXCOORD_1" in done.stdout
    assert [part["uv_set"] for part in atlas.manifest["parts"]] == [0, 1, 1]
    for name in ("base", "normal"):
        first, second = atlas.crop("first", name), atlas.crop("second", name).transpose(1, 0, 2)
        assert abs(first - second).mean() < 0.5 and first[..., 1].std() > 3


def test_parts_whose_uvs_cannot_hold_a_map_are_named(bake):
    parts = {
        "twice": merge([patch(high=(0.6, 0.6)), patch(low=(0.5, 0.5))]),
        "tiling": patch(high=(2, 1)),
        "bare": patch().but(uvs=None),
        "speck": patch((0.001, 0.001), (0.002, 0.002)),
        "abutting": merge([patch(high=(16.5 / 64, 1)), patch(low=(16.5 / 64, 0))]),
        "overhanging": patch((-0.05, 0), (1.05, 1)),
    }
    done = bake(scene_of(**parts))
    assert {name: part["part"] for name, part in Atlas(done.folder).parts.items()} == {"abutting": 4, "overhanging": 5}
    for number, (name, reason) in enumerate(zip(parts, ["repeat", "outside", "no UVs", "no texel"], strict=False)):
        line = done.stdout.splitlines()[number]
        assert line.startswith(f"detail part {number} {name}: stays procedural") and reason in line


def family():
    scene = scene_of(door=patch())
    plain, inert = scene.material(name="plain"), scene.material(name="inert")
    scene.add("handle", patch(), 0, parent=0)
    fan = scene.add("fan", patch(), 0)
    scene.add("blade", patch(), 0, parent=fan)
    scene.animate(fan)
    scene.add("", mesh=scene.mesh((patch(), plain), (patch(), inert), (patch(size=2), 0), name="desk"))
    scene.add("group")
    return scene


def test_moving_and_plain_parts_are_skipped_and_keep_their_numbers(bake):
    def numbers(out, table):
        return {
            name: part["part"]
            for name, part in Atlas(bake(family(), out=out, table=f"size = 64\n{table}").folder).parts.items()
        }

    assert numbers("all", "") == {"door": 0, "handle": 1, "desk": 6}
    assert numbers("moving", 'dynamic_nodes = ["door"]') == {"handle": 1, "desk": 6}
    assert numbers("both", 'parts = ["desk", "fan", "door"]\ndynamic_nodes = ["door"]') == {"desk": 6}


def test_naming_parts_gives_the_bytes_of_calling_the_rest_dynamic(bake):
    named = bake(family(), out="named", table='size = 64\nparts = ["handle"]')
    rest = bake(family(), out="rest", table='size = 64\ndynamic_nodes = ["door", "desk"]')
    assert snapshot(named.folder) == snapshot(rest.folder)


def test_each_instance_gets_its_own_map_and_number(bake):
    scene = scene_of(a=patch(), b=patch())
    scene.instance(0, translation=[(0, 0, 0), (3, 0, 0)])
    parts = Atlas(bake(scene).folder).manifest["parts"]
    assert [(part["part"], part["node"]) for part in parts] == [(0, "a"), (1, "b"), (2, "a")]
    assert parts[0]["input_hash"] == parts[1]["input_hash"] != parts[2]["input_hash"]


VIEW = "[detail.view]\nposition = [0, 0, 0]\ntarget = [0, 0, -1]\nfov_y_deg = 90\nshift = [0.3, -0.2]\nheight = 400\n"


def test_a_view_sizes_parts_by_their_pixels(bake):
    """A metre at distance d spans 200 / d pixels."""
    distances = {"far": 50, "under": 200 / 127, "over": 200 / 129, "near": 0.1, "behind": -1, "chosen": 50}
    scene = scene_of(**{name: quad((0, 0, -d), (1, 0, 0), (0, 1, 0)) for name, d in distances.items()})
    atlas = Atlas(
        bake(
            scene, table=f"size = 256\nsizes = {{chosen = 512}}\n{VIEW}", library=material("worn", layer("value"))
        ).folder
    )
    assert [part["size"] for part in atlas.manifest["parts"]] == [64, 128, 256, 256, 64, 512]


def test_several_pages_and_any_thread_count(bake):
    scene = scene_of(**{f"part{i}": patch(high=(1 - i / 8, 1), size=i + 1) for i in range(7)})
    one = bake(scene, "--threads", 1, out="one", table="size = 128\npage = 64\n")
    five = bake(None, "--threads", 5, out="five")
    assert Atlas(one.folder).manifest["page"] == {"width": 128, "height": 128, "count": 6, "levels": 5}
    assert snapshot(one.folder) == snapshot(five.folder)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("size = 100", "bake.toml:7:1: detail.size"),
        ("page = 32768", "detail.page"),
        ("size = 64\npadding = 17", "quarter of size"),
        ("padding = 17\nsizes = {door = 64}", '"door" has a size of 64'),
        (f"padding = 17\n{VIEW.replace('400', '4').replace('[0, 0, 0]', '[0, 0, 9]')}", '"door" has a size of 64'),
        ("sizes = {dor = 64}", 'no node is named "dor"; did you mean "door"?'),
        ("sizes = {door = 8192}", "detail.sizes.door"),
        ('parts = ["group"]', 'no mesh node is named "group"'),
        (VIEW.replace("-1]", "0]"), "must differ from position"),
    ],
)
def test_bad_tables_are_refused(bake, table, words):
    done = bake(family(), table=table, status=1)
    assert words in done.stderr and not done.folder.exists()


def test_with_nothing_to_bake_nothing_is_written(bake):
    done = bake(family(), table='parts = ["fan"]\ndynamic_nodes = ["group"]')
    assert "nothing was written" in done.stdout and not done.folder.exists()
    assert 'no mesh node is named "group"' in done.stderr


def test_reuse_and_force(bake):
    def outcome(*arguments, **recipe):
        result = json.loads(bake(*arguments, "--json", **recipe).stdout)
        return result["artifacts"][0]["status"]

    assert outcome(scene_of(a=patch())) == "baked"
    assert outcome(None) == "unchanged"
    refused = bake(scene_of(a=patch(size=2)), status=1)
    before = snapshot(refused.folder)
    assert "--force" in refused.stderr

    (refused.folder / "notes.txt").write_text("mine")
    assert "notes.txt" in bake(None, "--force", status=1).stderr
    assert snapshot(refused.folder) == before | {"notes.txt": b"mine"}
    (refused.folder / "notes.txt").unlink()
    assert outcome(None, "--force") == "baked" and snapshot(refused.folder) != before


def test_no_device_is_opened(bake):
    assert json.loads(bake(scene_of(a=patch()), "--device", "99", "--json").stdout)["artifacts"]
