"""Reads artifact folders with numpy alone, sharing no code with Kiln's readers."""

import hashlib
import json
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np

RECORD = np.dtype(
    [("lobes", "<f2", (6, 4)), ("mean", "<f2", 6), ("square", "<f2", 6), ("offset", "<f2", 3), ("flags", "<u2")]
)
AXES = np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]], float)


def read_manifest(folder):
    text = (Path(folder) / "manifest.json").read_bytes()
    assert (Path(folder) / "manifest.sha256").read_text().strip() == hashlib.sha256(text).hexdigest()
    return json.loads(text)


def write_manifest(folder, manifest):
    """Replaces a manifest, with a checksum that matches."""
    text = json.dumps(manifest).encode()
    (Path(folder) / "manifest.json").write_bytes(text)
    (Path(folder) / "manifest.sha256").write_text(hashlib.sha256(text).hexdigest() + "\n")


def read_listed(folder, entry):
    """The bytes of a file that a manifest lists, checked against its entry."""
    data = (Path(folder) / entry.get("path", entry.get("name"))).read_bytes()
    assert (len(data), hashlib.sha256(data).hexdigest()) == (entry["bytes"], entry["sha256"])
    return data


def snapshot(folder):
    """Every file under a folder, as {relative path: bytes}."""
    return {str(p.relative_to(folder)): p.read_bytes() for p in sorted(Path(folder).rglob("*")) if p.is_file()}


@dataclass
class Probes:
    """Arrays run over probes in index order (x fastest). Lengths are in world units; sixes follow AXES."""

    manifest: dict
    lobes: np.ndarray  # [anchor, probe, 6, RGB]
    grid_positions: np.ndarray  # [probe, 3]
    offsets: np.ndarray  # [probe, 3]
    enabled: np.ndarray  # [probe]
    backfaces: np.ndarray  # [probe]
    mean_distance: np.ndarray  # [probe, 6]
    mean_square_distance: np.ndarray  # [probe, 6]
    emitter_lobes: np.ndarray | None  # [probe, 6, RGB]
    harmonics: np.ndarray | None  # [anchor, probe, 9, RGB]

    @property
    def positions(self):
        return self.grid_positions + self.offsets

    def index_at(self, point):
        """The probe whose place on the grid is nearest."""
        return int(np.argmin(((self.grid_positions - point) ** 2).sum(-1)))


def _after_header(folder, manifest, entry, magic, version):
    data, grid = read_listed(folder, entry), manifest["grid"]
    header = struct.pack(
        "<8s4I7f12x", magic, version, *manifest["dimensions"], *grid["min"], *grid["max"], grid["spacing"]
    )
    assert data[:64] == header
    return data[64:]


def read_probes(folder):
    """A schema 2 probe volume."""
    manifest = read_manifest(folder)
    assert manifest["schema_version"] == 2
    assert manifest["format"] == "ambient_cube_rgb16f_depth_moments_f16_offset_f16_le_v2"
    assert [entry["path"] for entry in manifest["files"]] == [
        f"probe-{i:03}.bin" for i in range(len(manifest["anchors"]))
    ]

    def records(entry):
        return np.frombuffer(_after_header(folder, manifest, entry, b"PITOPRB1", 2), RECORD)

    def harmonics(entry):
        return np.frombuffer(_after_header(folder, manifest, entry, b"KILNSH21", 1), "<f2").reshape(-1, 9, 3)

    anchors = np.array([records(entry) for entry in manifest["files"]])
    first, spacing = anchors[0], float(np.float32(manifest["grid"]["spacing"]))
    steps = np.indices(manifest["dimensions"][::-1]).reshape(3, -1)[::-1].T
    assert len(first) == len(steps)
    layer, listed_harmonics = manifest.get("emitters"), manifest.get("harmonics")
    return Probes(
        manifest=manifest,
        lobes=anchors["lobes"][..., :3].astype(float),
        grid_positions=np.float32(manifest["grid"]["min"]).astype(float) + spacing * steps,
        offsets=first["offset"].astype(float) * spacing,
        enabled=first["flags"] & 1 == 1,
        backfaces=first["flags"] >> 1,
        mean_distance=first["mean"].astype(float) * spacing,
        mean_square_distance=first["square"].astype(float) * spacing**2,
        emitter_lobes=layer and records(layer["file"])["lobes"][..., :3].astype(float),
        harmonics=listed_harmonics and np.array([harmonics(entry) for entry in listed_harmonics["files"]], float),
    )
