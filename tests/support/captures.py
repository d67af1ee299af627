"""Reads reflection cubes and props with numpy alone, and gives the rays of their texels."""

import struct

import numpy as np
from artifacts import AXES, read_listed, read_manifest

RIGHTS = np.array([[0, 0, -1], [0, 0, 1], [1, 0, 0], [1, 0, 0], [1, 0, 0], [-1, 0, 0]])
UPS = np.array([[0, 1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1], [0, 1, 0], [0, 1, 0]])


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def through_texels(forward, right, up, side):
    """[..., row, column, 3], not of unit length."""
    steps = (2 * np.arange(side) + 1) / side - 1
    forward, right, up = (axis[..., None, None, :] for axis in (forward, right, up))
    return forward + steps[:, None] * right - steps[:, None, None] * up


def cube_rays(side):
    """Unit directions as [face, row, column, 3], and each texel's share of the sphere."""
    rays = through_texels(AXES, RIGHTS, UPS, side)
    weights = np.linalg.norm(rays, axis=-1) ** -3
    return unit(rays), weights / weights.sum()


def read_cubes(folder):
    """A list of mips, each [anchor, face, row, column, RGBA]."""
    manifest = read_manifest(folder)
    side = manifest["spec"]["resolution"]
    files = [read_listed(folder, entry) for entry in manifest["files"]]
    assert all(data[:16] == struct.pack("<8s2I", b"PITOREF1", side, side.bit_length()) for data in files)
    halves = np.array([np.frombuffer(data, "<f2", offset=16) for data in files], float)
    sides = [side >> mip for mip in range(side.bit_length())]
    mips = np.split(halves, np.cumsum([24 * size**2 for size in sides[:-1]]), axis=1)
    return [mip.reshape(len(files), 6, size, size, 4) for mip, size in zip(mips, sides, strict=True)]


def read_prop(folder):
    """The geometry as [frame row, frame column, row, column, 4], and the radiance with the anchor before those."""
    manifest = read_manifest(folder)
    frames, side = manifest["frames_per_side"], manifest["atlas_size"] // manifest["frames_per_side"]

    def by_frame(entry, dtype):
        texels = np.frombuffer(read_listed(folder, entry), dtype).astype(float)
        return texels.reshape(frames, side, frames, side, 4).swapaxes(1, 2)

    return by_frame(manifest["files"][0], "<f4"), np.array([by_frame(entry, "<f2") for entry in manifest["files"][1:]])


def prop_cameras(folder):
    """Each frame's eye, forward, right and up, as [frame row, frame column, 3]; the last two reach its edges."""
    manifest = read_manifest(folder)
    frames, bounds = manifest["frames_per_side"], manifest["bounds"]
    p, q = np.meshgrid(*[(2 * np.arange(frames) + 1) / frames - 1] * 2)
    y = 1 - abs(p) - abs(q)
    x, z = (np.where(y < 0, np.copysign(1 - abs(other), own), own) for own, other in ((p, q), (q, p)))
    toward = unit(np.stack([x, abs(y) if manifest["hemisphere"] else y, z], axis=-1))
    right = unit(np.cross(-toward, np.where(abs(toward[..., 1:2]) > 0.95, [0, 0, 1], [0, 1, 0])))
    return bounds["center"] + 3 * bounds["radius"] * toward, -toward, right / 3, np.cross(right, -toward) / 3


def prop_rays(folder):
    """The eyes and the unit directions, which broadcast against a prop's geometry."""
    eyes, *axes = prop_cameras(folder)
    return eyes[:, :, None, None], unit(through_texels(*axes, read_manifest(folder)["atlas_size"] // len(eyes)))


def even_sky(level):
    """A recipe's tables for a sky of one radiance, and no sun."""
    grey = [level] * 3
    return (
        '[sun]\nmodel = "fixed"\ntoward = [0, 1, 0]\ncolor = [1, 1, 1]\nirradiance = 0\n'
        f'[sky]\nkind = "room"\n[sky.room]\nfloor = {grey}\nwall = {grey}\nceiling = {grey}\n'
    )


def write_recipe(folder, tables, anchors=(12,), samples=16):
    head = f'scene = "scene.glb"\napp = "test"\nanchors = {list(anchors)}\nsamples = {samples}\n'
    (folder / "bake.toml").write_text(head + tables)
