"""The atlas's files against outside programs, and the readers on damaged and older files."""

import hashlib
import struct

import ispc_texcomp
import libktx
import numpy as np
import pytest
from artifacts import read_manifest, write_manifest
from detail_files import MAPS, Atlas, decode_level
from detail_scenes import patch, scene_of
from pillow_bc import decode_blocks


def entry_for(folder, name, data):
    (folder / name).write_bytes(data)
    return {"path": name, "bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}


def replace_page(folder, index, data):
    """With a manifest that vouches for it."""
    manifest = read_manifest(folder)
    manifest["files"][index] = entry_for(folder, manifest["files"][index]["path"], bytes(data))
    manifest["total_bytes"] = sum(entry["bytes"] for entry in manifest["files"])
    write_manifest(folder, manifest)


def test_the_decoder_agrees_with_pillow_on_random_blocks(bake, library_calls, tmp_path):
    folder = bake(scene_of(a=patch()), table="size = 256\n").folder
    random, files = np.random.default_rng(1), list(Atlas(folder).files.values())
    for index, file in enumerate(files):
        (start,) = struct.unpack_from("<Q", file, 80 + 24 * 4)
        blocks = random.integers(0, 256, ((len(file) - start) // 16, 16))
        if index == 0:  # each of the eight modes with each value of the six bits after it
            order = np.arange(len(blocks))
            head = (2 * (order // 8 % 64) + 1 | blocks[:, 0] << 7 | blocks[:, 1] << 15) << order % 8
            blocks[:, 0], blocks[:, 1] = head & 255, head >> 8 & 255
        files[index] = file[:start] + blocks.astype(np.uint8).tobytes()
        replace_page(folder, index, files[index])
    library_calls("decode", folder, tmp_path / "ours")
    for level in range(5):
        base, normal, roughness = (decode_level(file, level).astype(int) for file in files)
        ours = [np.fromfile(tmp_path / f"ours0-{name}-{level}", np.uint8).reshape(base.shape) for name in MAPS]
        assert (ours[0] == base).all()
        # BC4's levels are fractions, which we round and Pillow truncates.
        assert set(np.unique(ours[1][..., :2] - normal[..., :2])) == {0, 1}
        assert set(np.unique(ours[2][..., :1] - roughness)) == {0, 1}
        x, y, z = np.moveaxis(ours[1][..., :3] / 127.5 - 1, -1, 0)
        assert abs(z - np.sqrt(np.maximum(1 - x * x - y * y, 0))).max() < 1.01 / 255


@pytest.mark.parametrize(("vk_format", "name"), [(146, "base"), (141, "normal"), (139, "roughness"), (146, "noise")])
def test_the_encoders_lose_no_more_than_ispcs(bake, library_calls, tmp_path, vk_format, name):
    if name == "noise":
        random = np.random.default_rng(2)
        texels = np.cumsum(random.normal(0, 6, (64, 64, 4)) + random.normal(0, 12, (64, 64, 1)), axis=0) + 128
        (tmp_path / "raw0-noise").write_bytes(np.clip(texels + (0, 0, 0, 9999), 0, 255).astype(np.uint8).tobytes())
    else:
        bake(scene_of(a=patch()))
        library_calls("pages", tmp_path / "scene", tmp_path / "raw")
    texels = np.fromfile(tmp_path / f"raw0-{name}", np.uint8).reshape(64, 64, -1)
    library_calls("encode", vk_format, 64, 64, 0, tmp_path / f"raw0-{name}", tmp_path / "blocks")
    surface = ispc_texcomp.RGBASurface(texels.tobytes(), 64, 64, 64 * texels.shape[2])
    if vk_format == 146:
        theirs = ispc_texcomp.compress_blocks_bc7(surface, ispc_texcomp.BC7EncSettings.from_profile("slow"))
    else:
        theirs = (ispc_texcomp.compress_blocks_bc5 if vk_format == 141 else ispc_texcomp.compress_blocks_bc4)(surface)

    def loss(blocks):
        channels = min(texels.shape[2], 3)
        return np.square(
            decode_blocks(vk_format, blocks, 64, 64)[..., :channels].astype(int) - texels[..., :channels]
        ).sum()

    assert loss((tmp_path / "blocks").read_bytes()) <= loss(theirs)


def test_libktx_reads_the_pages(bake):
    atlas = Atlas(bake(scene_of(a=patch(), b=patch())).folder)
    for (name, file), kind in zip(atlas.files.items(), ((146, True), (141, False), (139, False)), strict=True):
        texture = libktx.read(atlas.folder / name)
        assert (texture.vk_format, texture.is_srgb) == kind
        assert [(at.width, at.height, at.depth) for at in texture.levels] == [(128 >> n, 64 >> n, 1) for n in range(5)]
        for number, level in enumerate(texture.levels):
            texels = decode_blocks(texture.vk_format, level.data, level.width, level.height)
            assert (texels == decode_level(file, number)).all()
        (atlas.folder / name).write_bytes(file[:-1])
        with pytest.raises(ValueError, match="libktx"):
            libktx.read(atlas.folder / name)


def test_damaged_files_are_refused_by_name(bake, kiln):
    folder = bake(scene_of(a=patch())).folder
    for path in sorted(folder.iterdir()):
        whole = path.read_bytes()
        for damaged in (whole[:-1], whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:]):
            path.write_bytes(damaged)
            assert path.name in kiln("verify", folder, status=1).stderr
        path.write_bytes(whole)
    (folder / "page-000-normal.ktx2").unlink()
    assert "missing detail file page-000-normal.ktx2" in kiln("verify", folder, status=1).stderr
    assert "--force" in bake(None, status=1).stderr


def test_pages_that_do_not_fit_their_manifest_are_refused(bake, kiln):
    folder = bake(scene_of(a=patch())).folder
    base, normal, _ = Atlas(folder).files.values()
    wider = Atlas(bake(scene_of(a=patch(), b=patch()), out="wider").folder).files["page-000-base.ktx2"]
    linear = base[:214] + b"\1" + base[215:]
    for data, words in (
        (normal, "vkFormat 146"),
        (wider, "64 x 64"),
        (linear, "descriptor"),
        (base[:-16], "calls for"),
    ):
        replace_page(folder, 0, data)
        errors = kiln("verify", folder, status=1).stderr
        assert "page-000-base.ktx2" in errors and words in errors


def test_manifests_that_contradict_themselves_are_refused(bake, kiln):
    folder = bake(scene_of(a=patch(), b=patch())).folder
    good = read_manifest(folder)

    def with_part(**changes):
        return {"parts": [good["parts"][0], good["parts"][1] | changes]}

    for changes, words in [
        (with_part(at=[80, 0]), "parts[1].at: the part leaves its page"),
        (with_part(at=[2**32 - 16, 0]), "parts[1].at"),
        (with_part(crop=[16, 0, 64, 64]), "the crop leaves"),
        (with_part(page=1), "parts[1].page"),
        (with_part(uv_set=1), "needs schema 3"),
        (with_part(uv_set=2), "parts[1].uv_set"),
        (with_part(offset=[0.75, 0]), "parts[1].offset"),
        (with_part(part=0), "listed twice"),
        ({"schema_version": 3}, "needs a part on TEXCOORD_1"),
        ({"schema_version": 4}, "schema_version"),
        ({"total_bytes": 1}, "total_bytes"),
        ({"files": good["files"][::-1]}, "files[0]"),
        ({"files": good["files"][:2]}, "files"),
        ({"page": good["page"] | {"count": 0}}, "page.count"),
    ]:
        write_manifest(folder, good | changes)
        errors = kiln("verify", folder, status=1).stderr
        assert "manifest.json" in errors and words in errors
    needed = ("part", "node", "size", "crop", "page", "at", "input_hash")
    write_manifest(folder, good | {"parts": [{key: part[key] for key in needed} for part in good["parts"]]})
    kiln("verify", folder)


def write_first_format(folder, tiles):
    """`tiles` maps a part's number to its base, roughness and normal maps."""
    parts = []
    for number, maps in tiles.items():
        inner = folder / f"part-{number:04}"
        inner.mkdir(parents=True, exist_ok=True)
        files = [
            entry_for(inner, f"{name}.rgba", each.tobytes())
            for name, each in zip(("base", "roughness", "normal"), maps, strict=True)
        ]
        shared = {"size": len(maps[0]), "input_hash": "ab" * 32}
        write_manifest(inner, {"schema_version": 1, "format": "rgba8-linear", "files": files} | shared)
        parts.append({"path": inner.name, "node": f"node{number}"} | shared)
    write_manifest(folder, {"schema_version": 1, "parts": parts})


def random_tile(size, rows, columns):
    maps = np.zeros((3, size, size, 4), np.uint8)
    maps[:, rows, columns] = np.random.default_rng(size).integers(0, 256, maps[:, rows, columns].shape)
    maps[:, rows, columns, 3] = 255
    return maps


def test_the_first_format_is_cropped_and_packed(kiln, library_calls, tmp_path):
    small, large = random_tile(8, slice(0, 8), slice(0, 8)), random_tile(128, slice(20, 75), slice(70, 100))
    write_first_format(tmp_path / "old", {9: small, 4: large})
    library_calls("decode", tmp_path / "old", tmp_path / "ours")
    base, normal, roughness = (np.fromfile(tmp_path / f"ours0-{name}-0", np.uint8).reshape(64, 64, 4) for name in MAPS)
    for maps, place in ((large[:, 16:80, 64:112], np.s_[:, :48]), (small, np.s_[:8, 48:56])):
        light = maps[0, ..., :3] / 255
        expected = 255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
        assert abs(base[place][..., :3] - expected).max() <= 0.501
        assert (roughness[place][..., 0] == maps[1, ..., 0]).all() and (normal[place] == maps[2]).all()

    with (tmp_path / "old/part-0004/normal.rgba").open("r+b") as file:
        file.write(b"\1")
    assert "part-0004/normal.rgba" in kiln("verify", tmp_path / "old", status=1).stderr
    write_first_format(tmp_path / "old", {1: 0 * small})
    assert "covers no texel" in kiln("verify", tmp_path / "old", status=1).stderr
    manifest = read_manifest(tmp_path / "old")
    write_manifest(tmp_path / "old", manifest | {"parts": [manifest["parts"][0] | {"path": "../part-0001"}]})
    assert "parts[0].path" in kiln("verify", tmp_path / "old", status=1).stderr


def test_force_replaces_the_first_format_unless_it_holds_more(bake, tmp_path):
    folder = tmp_path / "tmp/out/detail"
    write_first_format(folder, {0: random_tile(16, slice(0, 9), slice(0, 9))})
    (folder / "part-0000/sketch.png").write_bytes(b"mine")
    assert "--force" in bake(scene_of(a=patch()), status=1).stderr
    assert "sketch.png" in bake(None, "--force", status=1).stderr
    (folder / "part-0000/sketch.png").unlink()
    bake(None, "--force")
    assert Atlas(folder).manifest["schema_version"] == 2 and not (folder / "part-0000").exists()
