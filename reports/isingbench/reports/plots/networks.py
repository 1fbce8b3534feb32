"""Two networks and their difference, with the nodes in the same places."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from isingbench.reports.plots.style import INK, WIDTH, Picture, add_legend, saved, shortened, styled

_POSITIVE, _NEGATIVE = "#0072B2", "#D55E00"
_MOST_LABELS = 130


def draw_networks(
    names: Sequence[str], labels: Sequence[str], networks: Sequence[Any], edges: pd.DataFrame
) -> list[Picture]:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    changed, found = edges[edges["selected"]], np.zeros((len(names),) * 2)
    place = {name: at for at, name in enumerate(names)}
    found[[place[n] for n in changed["source"]], [place[n] for n in changed["target"]]] = changed["change"]
    found += found.T
    matrices = [*networks, networks[1] - networks[0]]
    # On a circle no label hides another. This order keeps most edges short.
    order = reverse_cuthill_mckee(csr_array(sum(np.abs(matrix) for matrix in matrices)), symmetric_mode=True)
    scale = max(np.abs(matrices).max(), 1e-9)
    titles = [*labels, f"{labels[1]} minus {labels[0]}"]
    opacities = [np.ones_like(found), np.ones_like(found), np.where(found != 0, 1, 0.18)]
    ordered, square = [names[node] for node in order], np.ix_(order, order)
    with styled():
        return [
            _circle(title, ordered, matrix[square], opacity[square], scale)
            for title, matrix, opacity in zip(titles, matrices, opacities, strict=True)
        ]


def _circle(title: str, names: list[str], weights: Any, opacities: Any, scale: float) -> Picture:
    figure = Figure((WIDTH, WIDTH + 0.6))
    axes = figure.add_axes((0, 0.25 / (WIDTH + 0.6), 1, WIDTH / (WIDTH + 0.6)))
    figure.text(0.02, 0.99, textwrap.fill(shortened(title, 110), 56), va="top", fontsize=9, color=INK)
    angles = 2 * np.pi * np.arange(len(names)) / len(names)
    points, pairs = np.column_stack([np.cos(angles), np.sin(angles)]), np.argwhere(np.triu(weights))
    values = weights[pairs[:, 0], pairs[:, 1]]
    colours = [(_POSITIVE if weights[i, j] > 0 else _NEGATIVE, opacities[i, j]) for i, j in pairs]
    axes.add_collection(
        LineCollection(list(points[pairs]), colors=colours, linewidths=0.3 + 3.2 * np.abs(values) / scale)
    )
    axes.scatter(points[:, 0], points[:, 1], s=min(30, 600 / len(names)), color=INK, zorder=3)
    size = min(8, 480 / len(names))
    for name, angle, (x, y) in (
        zip(names, np.degrees(angles), 1.07 * points, strict=True) if len(names) <= _MOST_LABELS else ()
    ):
        side: dict[str, Any] = {"rotation": angle, "ha": "left"} if x >= 0 else {"rotation": angle + 180, "ha": "right"}
        axes.text(x, y, shortened(name, int(120 / size)), va="center", rotation_mode="anchor", fontsize=size, **side)
    reach = 1.15 + 0.065 * min(15, max(map(len, names)) * size / 8)
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach))
    axes.set_axis_off()
    add_legend(
        figure,
        {
            f"{sign * scale:+.2f}": Line2D([], [], color=colour, linewidth=3.5)
            for sign, colour in ((1, _POSITIVE), (-1, _NEGATIVE))
        },
    )
    return saved(title, figure)
