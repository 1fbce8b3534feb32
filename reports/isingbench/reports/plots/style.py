"""What every figure shares: its style, one look for each method, and saving."""

import io
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, pairwise
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

WIDTH = 4.2  # inches: one column of a paper, or a phone's screen
INK = "#222222"
# From Okabe and Ito's and Tol's palettes for colour-blind readers. Markers differ too.
_LOOKS = {
    "t_p": ("#0072B2", "o"),
    "chow_liu": ("#D55E00", "s"),
    "kliep": ("#009E73", "^"),
    "deviation": ("#CC79A7", "D"),
    "mixture": ("#332288", "P"),
    "pooled_score": ("#882255", "X"),
    "neighbourhood": ("#E69F00", "v"),
    "sparklie": ("#56B4E9", "<"),
    "nct": ("#999933", ">"),
    "divergence": ("#117733", "p"),
}
_SPARE_COLOURS = ("#AA4499", "#44AA99", "#000000", "#663300", "#EE3377", "#6699CC", "#777777")
_SPARE_MARKERS = ("*", "h", "d", "o", "s", "^", "v", "D")
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a label is the user's text
    "text.usetex": False,
    "font.size": 8.5,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,
    "grid.color": "#E6E6E6",
    "axes.axisbelow": True,
    "svg.fonttype": "none",
    "svg.hashsalt": "isingbench",
    "pdf.fonttype": 3,
}

Look = dict[str, Any]


@dataclass(frozen=True)
class Picture:
    title: str
    svg: bytes
    pdf: bytes


def looks(labels: Iterable[str]) -> dict[str, Look]:
    """A built-in looks the same in every report. Other labels take spare looks, in alphabetical order."""
    spare = zip(cycle(_SPARE_COLOURS), cycle(_SPARE_MARKERS))
    chosen = {label: _LOOKS.get(label) or next(spare) for label in sorted(set(labels))}
    return {label: {"color": colour, "marker": marker} for label, (colour, marker) in chosen.items()}


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the page's own fonts draw it
        yield


def shortened(label: str, most: int = 44) -> str:
    return label if len(label) <= most else f"{label[: most - 9]}…{label[-8:]}"


def panel(
    title: str, x: str, y: str, legend: Sequence[str] = (), height: float = 2.1, left: float = 0.68
) -> tuple[Figure, Axes]:
    """One plot, laid out in inches: matplotlib's layout engines would triple the time to draw it."""
    heading = "\n".join(textwrap.fill(line.replace(" = ", "\N{NBSP}=\N{NBSP}"), 60) for line in title.splitlines())
    top = 0.16 + 0.16 * len(heading.splitlines())
    bottom = 0.5 + (0.08 + 0.175 * -(-len(legend) // _columns(legend)) if legend else 0)
    total = top + height + bottom
    figure = Figure((WIDTH, total))
    axes = figure.add_axes((left / WIDTH, bottom / total, (WIDTH - left - 0.2) / WIDTH, height / total))
    figure.text(0.02, 1 - 0.06 / total, heading, va="top", fontsize=9, color=INK)
    axes.set_xlabel(x)
    axes.set_ylabel(y)
    axes.xaxis.set_label_coords(0.5, -0.28 / height)
    axes.yaxis.set_label_coords(-(left - 0.17) / (WIDTH - left - 0.2), 0.5)
    return figure, axes


def _columns(labels: Sequence[str]) -> int:
    longest = max((len(shortened(label)) for label in labels), default=0)
    return 3 if longest <= 13 else 2 if longest <= 24 else 1


def add_legend(figure: Figure, entries: dict[str, Any]) -> None:
    labels = [shortened(label) for label in entries]
    legend = figure.legend(
        list(entries.values()), [" "] * len(labels), loc="lower center", ncols=_columns(labels),
        frameon=False, fontsize=8, borderaxespad=0.1, columnspacing=1.0, handletextpad=0.5,
    )  # fmt: skip
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)  # set afterwards: matplotlib hides a label that starts with an underscore


def log_axis(axes: Axes, which: str, ticks: Iterable[float] = ()) -> None:
    """A log scale with plain numbers, at `ticks` if they are few and far enough apart. Call after plotting."""
    getattr(axes, f"set_{which}scale")("log")
    axis = getattr(axes, f"{which}axis")
    low, high = sorted(axis.get_view_interval())
    listed = sorted(set(ticks))
    gap = (high / low) ** 0.09
    if listed and all(later / earlier >= gap for earlier, later in pairwise(listed)):
        axis.set_ticks(listed)
    else:
        steps = (
            (1,)
            if high / low > 300
            else (1, 3)
            if high / low > 30
            else (1, 2, 5)
            if high / low > 6
            else (1, 1.5, 2, 3, 5, 7)
        )
        axis.set_major_locator(LogLocator(subs=steps, numticks=9))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: _plain(value)))


def _plain(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e4, "k")):
        if value >= size:
            return f"{value / (1e3 if suffix == 'k' else size):.3g}{suffix}"
    return f"{value:.4g}"


def saved(title: str, figure: Figure) -> Picture:
    svg, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Picture(title, svg.getvalue(), pdf.getvalue())
