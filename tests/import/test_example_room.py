"""The example's generator keeps the promises that the bakers rely on."""

import runpy
import struct
from collections import Counter
from json import loads
from pathlib import Path

import numpy as np
import pytest

FOLDER = Path(__file__).parents[2] / "examples" / "room"
OPEN_SURFACES = {"Canvas", "Rug", "Leaves"}


@pytest.fixture(scope="module")
def scene():
    return runpy.run_path(str(FOLDER / "make_room.py"))["make_room"]()


def corners(scene, mesh, attribute):
    def rows(index):
        accessor = scene.json["accessors"][index]
        view = scene.json["bufferViews"][accessor["bufferView"]]
        data = scene.binary[view["byteOffset"] :][: view["byteLength"]]
        return np.frombuffer(data, "<u2" if accessor["type"] == "SCALAR" else "<f4").reshape(accessor["count"], -1)

    parts = [rows(p["attributes"][attribute])[rows(p["indices"]).reshape(-1, 3)] for p in mesh["primitives"]]
    return np.concatenate(parts).astype(float)


def test_the_committed_file_is_the_generators(scene):
    data = (FOLDER / "room.glb").read_bytes()
    document = loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    for array, key in (("nodes", "name"), ("materials", "name"), ("accessors", "count")):
        assert [element[key] for element in document[array]] == [element[key] for element in scene.json[array]]


def test_solids_are_closed_and_face_outward(scene):
    for mesh in scene.json["meshes"]:
        points, normals = corners(scene, mesh, "POSITION"), corners(scene, mesh, "NORMAL")
        fronts = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])
        assert ((fronts * normals.sum(axis=1)).sum(axis=1) > 0).all(), mesh["name"]
        if mesh["name"] not in OPEN_SURFACES:
            edges = Counter((tuple(t[k]), tuple(t[k - 1])) for t in points for k in range(3))
            assert all(edges[b, a] == count for (a, b), count in edges.items()), mesh["name"]
            assert (fronts * points[:, 0]).sum() > 0, mesh["name"]


def test_uvs_stay_in_the_square_and_never_overlap(scene):
    samples = np.random.default_rng(1).random((200, 1, 1, 2))
    for mesh in scene.json["meshes"]:
        uvs = corners(scene, mesh, "TEXCOORD_0")
        edges, reach = np.roll(uvs, -1, axis=1) - uvs, samples - uvs
        sides = edges[..., 0] * reach[..., 1] - edges[..., 1] * reach[..., 0]
        layers = ((sides > 0).all(axis=2) | (sides < 0).all(axis=2)).sum(axis=1)
        assert uvs.min() >= 0 and uvs.max() <= 1 and layers.max() == 1, mesh["name"]
