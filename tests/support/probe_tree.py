"""Reads and samples an adaptive volume as docs/artifacts.md describes it, without Kiln's code."""

import json

import numpy as np

ZONE, BRICK, CUT = 1, 2, 3
CELL_ROOTS = 1 << 14
PROBE = np.dtype([("mean", "<f2", 3), ("tag", "<u2"), ("shape", "i1", (8, 3))])
CUTS = np.dtype([("x", "<i2"), ("y", "<i2"), ("distance", "<i2"), ("slack", "<u2"), ("links", "<u4", 2)])


def terms_of(normals):
    x, y, z = np.moveaxis(normals, -1, 0)
    return np.stack([y, z, x, 2 * x * y, 2 * y * z, 1.5 * z * z - 0.5, 2 * x * z, x * x - y * y], axis=-1)


def irradiance(mean, shape, normals):
    """`shape` is [point, colour, term]."""
    terms = terms_of(normals)[:, None]
    slope = np.linalg.norm(shape[..., :3], axis=-1) + 1e-15
    toward = shape[..., [2, 0, 1]] / slope[..., None]
    first, second = 2 * slope, np.maximum(3.2 * (shape * terms_of(toward))[..., 3:].sum(-1), 0)
    sharp = np.minimum(first, second) ** 3 / np.maximum(first, second) ** 2
    cosine = (toward * normals[:, None]).sum(-1)
    return np.maximum(mean + (shape * terms).sum(-1) + sharp * (abs(cosine) / 2 - (3 + 15 * cosine**2) / 32), 0)


def follow_bricks(bricks, links, points):
    while (going := links & 3 == BRICK).any():
        upper = points[going] >= 0.5
        links[going] = bricks[links[going] >> 2, upper @ [1, 2, 4]]
        points[going] = 2 * points[going] - upper


class Cell:
    def __init__(self, data, listing, anchors):
        assert data[:8] == b"KILNPTC1"
        self.offset, self.data = 8, data
        self.light = self.take(PROBE, anchors * listing["probes"]).reshape(anchors, -1)
        self.entries = self.take(PROBE, listing["entries"])
        self.bricks = self.take("<u4", 8 * listing["bricks"]).reshape(-1, 8)
        self.cuts = self.take(CUTS, listing["cuts"])
        self.zones = self.take("<u2", 8 * listing["zones"]).reshape(-1, 8)
        self.roots = self.take("<u4", listing["roots"])

    def take(self, kind, count):
        array = np.frombuffer(self.data, kind, count, self.offset)
        self.offset += array.nbytes
        return array

    def sample(self, roots, points, normals, anchor):
        links = self.roots[roots]
        follow_bricks(self.bricks, links, points)
        while (going := links & 3 == CUT).any():
            cuts = self.cuts[links[going] >> 2]
            planes = np.stack([cuts["x"], cuts["y"], 32767.0 - abs(cuts["x"]) - abs(cuts["y"])], axis=-1)
            shifted = points[going] - 0.5 + normals[going] * (cuts["slack"] / 65535)[:, None]
            links[going] = np.where((planes * shifted).sum(-1) > cuts["distance"], *cuts["links"].T[::-1])
        probes = self.light[anchor][self.zones[links >> 2]]
        upper = np.arange(8)[:, None] >> np.arange(3) & 1
        means = np.where(upper, points[:, None], 1 - points[:, None]).prod(-1)[..., None] * probes["mean"]
        shape = np.einsum("pkc,pktc->pct", means * (probes["tag"] & 127)[..., None] / (32 * 127), probes["shape"])
        return np.where(links[:, None] > 0, irradiance(means.sum(1), shape, normals), np.nan)


class ProbeTree:
    def __init__(self, folder):
        self.manifest = json.loads((folder / "manifest.json").read_text())
        self.tree, anchors = self.manifest["tree"], len(self.manifest["anchors"])
        self.index = np.frombuffer((folder / self.tree["file"]["path"]).read_bytes(), "<u4", offset=8).reshape(-1, 8)
        listed = self.manifest["cells"]
        self.cells = [Cell((folder / cell["file"]["path"]).read_bytes(), cell, anchors) for cell in listed]
        self.probe_count = sum(cell["probes"] for cell in listed)
        self.bytes = sum(path.stat().st_size for path in folder.iterdir() if path.name != "source.json")

    def __call__(self, points, normals, anchor=0):
        """Without switchable lights; NaN where there is no zone."""
        points, normals = np.broadcast_arrays(*np.atleast_2d(np.asarray(points, float), np.asarray(normals, float)))
        normals = normals / np.linalg.norm(normals, axis=-1, keepdims=True)
        shares = (points + self.tree["lift"] * normals - self.tree["origin"]) / self.tree["side"]
        links, light = np.full(len(points), BRICK, np.uint32), np.full((len(points), 3), np.nan)
        follow_bricks(self.index, links, shares)
        cells, roots = np.divmod(links >> 2, CELL_ROOTS)
        for cell in np.unique(cells[links > 0]):
            own = (cells == cell) & (links > 0)
            light[own] = self.cells[cell].sample(roots[own], shares[own], normals[own], anchor)
        return light
