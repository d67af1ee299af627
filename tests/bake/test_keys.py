"""An artifact's key changes whenever its bytes do, so that no bake is wrongly skipped as unchanged."""

import json
import platform

import pytest
from key_record import RECORD, broken_promises, measure

ROW = {"files": "a", "revision": 1, "inputs": "b", "key": "c", "bytes": "d"}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the bytes were recorded on x86-64")
def test_bytes_change_only_with_their_keys(kiln, tmp_path):
    recorded, found = json.loads(RECORD.read_text()), measure(kiln.path, tmp_path)
    assert broken_promises(recorded, found) == []
    assert found == recorded, "the keys have changed: run scripts/record-keys"


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"bytes": "x"}, "raise a revision"),
        ({"bytes": "x", "key": "x"}, None),
        ({"bytes": "x", "key": "x", "inputs": "x"}, "raise INPUTS_REVISION"),
        ({"bytes": "x", "key": "x", "inputs": "x", "revision": 2}, None),
        ({"bytes": "x", "key": "x", "inputs": "x", "files": "x"}, None),
    ],
)
def test_the_record_asks_for_the_right_revision(change, advice):
    faults = broken_promises({"a": ROW}, {"a": ROW | change})
    assert [advice in fault for fault in faults] == ([True] if advice else [])
