"""The page about a user's own data, with its figures and its tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from isingbench.reports.files import csv_text
from isingbench.reports.layout import PAGE, VERDICT, VERDICT_FILES
from isingbench.reports.ledger import Ledger
from isingbench.reports.verdict import Verdict

_FIGURES = ("first", "second", "difference")
_MOST_ON_PAGE = 2000


class Drawing(NamedTuple):
    """Two networks, as (p, p) matrices of weights, and the table of their changes."""

    names: Sequence[str]
    labels: Sequence[str]
    networks: Sequence[Any]
    edges: pd.DataFrame


def write_verdict(verdict: Verdict, drawing: Drawing, graphs: Sequence[bytes], folder: Path) -> Path:
    """`graphs` has each group's network as GraphML."""
    from isingbench.reports.pages.html import render
    from isingbench.reports.plots.networks import draw_networks

    pictures = dict(zip(_FIGURES, draw_networks(*drawing), strict=True))
    files: dict[str, str | bytes] = {f"{name}.csv": csv_text(table) for name, table in verdict.tables.items()}
    files |= {f"network-{name}.pdf": picture.pdf for name, picture in pictures.items()}
    files |= {f"network-{at:02}.graphml": graph for at, graph in enumerate(graphs, 1)}
    files[VERDICT] = verdict.as_json()
    files[PAGE] = render("verdict.html", verdict=verdict, pictures=pictures, most=_MOST_ON_PAGE)
    Ledger(folder, "verdict").replace(VERDICT_FILES, files)
    return folder / PAGE
