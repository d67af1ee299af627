"""A row of figures, and how it is printed."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

COLUMNS = ["Job", "Input", "Device", "Command", "C API", "Memory", "Result", "Peers", "Ratio"]
HEAD = f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|"


@dataclass(frozen=True)
class Peer:
    """What another program did with a row's input. A note alone says why it did not run."""

    name: str
    seconds: float | None = None
    megabytes: float | None = None
    error: float | None = None
    bias: float | None = None  # Kiln's light over this peer's, less 1
    ratio: float | None = None  # how many times as fast Kiln is
    note: str = ""


@dataclass(frozen=True)
class Row:
    input: str = ""
    seconds: float | None = None  # of the whole command
    call_seconds: float | None = None  # inside the library's call
    megabytes: float | None = None
    error: float | None = None
    note: str = ""
    peers: Sequence[Peer] = ()
    failed: bool = False
    job: str = ""  # the runner fills these two
    device: str = ""

    @property
    def ratio(self) -> float | None:
        """Against the fastest peer."""
        return min((peer.ratio for peer in self.peers if peer.ratio is not None), default=None)


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{rounded(seconds)} s" if seconds >= 0.9995 else f"{rounded(1000 * seconds)} ms"


def shown(value: float | None, form: str) -> str:
    return "" if value is None else form.format(value)


def times(ratio: float | None) -> str:
    return shown(ratio, "{:,.0f}×" if ratio and ratio >= 9.95 else "{:.2g}×")


def listed(*parts: str) -> str:
    return ", ".join(filter(None, parts))


def peer_text(peer: Peer) -> str:
    figures = duration(peer.seconds), shown(peer.error, "error {:.1%}"), shown(peer.bias, "bias {:+.1%}")
    return f"{peer.name}: {listed(*figures, peer.note, times(peer.ratio))}"


def markdown(row: Row) -> str:
    cells = [
        row.job,
        row.input,
        row.device.upper(),
        duration(row.seconds),
        duration(row.call_seconds),
        shown(row.megabytes, "{:,.0f} MB"),
        listed(shown(row.error, "error {:.1%}"), row.note),
        "<br>".join(map(peer_text, row.peers)),
        times(row.ratio),
    ]
    return "| " + " | ".join(" ".join(cell.replace("|", "\\|").split()) for cell in cells) + " |"


def json_line(row: Row) -> str:
    return json.dumps({**asdict(row), "ratio": row.ratio})
