"""The kinds of plot. Each takes the rows that it shows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from isingbench.reports.plots.style import INK, Look, Picture, add_legend, log_axis, panel, saved, shortened
from isingbench.reports.scenarios import groups

_MOST_NUMBERED_CELLS = 150


@dataclass(frozen=True, eq=False)
class Series:
    """`rows` has the columns x and y, and may have y_low, y_high, and `beyond` for values known only to be higher."""

    label: str
    rows: pd.DataFrame
    look: Look = field(default_factory=dict)


def curves(
    title: str,
    x: str,
    y: str,
    series: Sequence[Series],
    target: float | None = None,
    x_ticks: bool = True,
    linear: bool = False,
) -> Picture:
    """Lines with 95% bars. With a `target`, y is a risk or a power; without, it is on a log scale unless `linear`."""
    figure, axes = panel(title, x, y, [each.label for each in series])
    marked = [each for each in series if "marker" in each.look]
    xs = np.concatenate([each.rows["x"].to_numpy(float) for each in marked or series])
    is_log = xs.min() > 0
    span = max(np.ptp(np.log(xs)), 0.5) if is_log else max(np.ptp(xs), 0.1)
    for each in series:
        # A slight sideways shift keeps equal values from hiding each other.
        place = marked.index(each) - (len(marked) - 1) / 2 if each in marked and x_ticks else 0
        _draw(axes, each, place * span * min(0.008, 0.07 / len(series)), is_log)
    if target is None and not linear:
        log_axis(axes, "y")
    elif target is not None:
        axes.axhline(target, color=INK, linewidth=0.6, linestyle=(0, (1, 2)))
        axes.set_ylim(-0.03, max(1.03, axes.get_ylim()[1]))
    if is_log:
        if np.ptp(xs) == 0:
            axes.set_xlim(xs[0] / 1.3, xs[0] * 1.3)
        log_axis(axes, "x", xs if x_ticks else ())
    axes.grid(axis="y")
    add_legend(figure, {each.label: Line2D([], [], **_line(each)) for each in series})
    return saved(title, figure)


def _line(series: Series) -> dict[str, Any]:
    return {"linewidth": 1.2, "markersize": 4, **series.look}


def _draw(axes: Axes, series: Series, shift: float, is_log: bool) -> None:
    rows = series.rows.sort_values("x")
    x = rows["x"].to_numpy(float) * np.exp(shift) if is_log else rows["x"].to_numpy(float) + shift
    y, colour = rows["y"].to_numpy(float), series.look["color"]
    lone = {"marker": "_", "markersize": 22} if len(rows) == 1 else {}
    axes.plot(x, y, **(_line(series) if "marker" in series.look else _line(series) | lone))
    if "y_low" in rows:
        low, high = rows["y_low"].to_numpy(float), rows["y_high"].to_numpy(float)
        bars = np.column_stack([low, np.where(np.isnan(high), y, high), np.full(len(x), np.nan)])
        axes.plot(np.repeat(x, 3), bars.ravel(), color=colour, linewidth=0.9)
        if (beyond := np.isnan(high) & ~np.isnan(low)).any():
            top = np.fmax(low, y)[beyond]
            axes.plot(x[beyond], top, linestyle="", marker=r"^", markersize=6, markerfacecolor="white", color=colour)


def risk_map(title: str, rows: pd.DataFrame, target: float) -> Picture:
    """Risk over (s, n), one band of rows for each method. Blue reaches the target and orange does not."""
    from matplotlib.colors import LinearSegmentedColormap

    grid = rows.pivot_table(index=["method", "s"], columns="n", values="risk")
    counts = [len(own) for _, own in groups(grid.index.to_frame(index=False), ["method"])]
    heights = np.arange(len(grid)) + np.repeat(np.arange(1, len(counts) + 1), counts)  # a line for each name
    values = np.full((heights[-1] + 1, grid.shape[1]), np.nan)
    values[heights] = grid.to_numpy(float)
    figure, axes = panel(title, "rows n", "changed edges s", ["scale"], height=0.17 * len(values), left=0.55)
    stops = [(0, "#3C8DC5"), (target, "#CFE6F5"), (target + 1e-3, "#FDF0DD"), (1, "#E8862E")]
    colours = LinearSegmentedColormap.from_list("risk", stops, N=1024)
    axes.pcolormesh(np.ma.masked_invalid(values), cmap=colours, vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
    axes.set_ylim(len(values), 0)
    step = -(-grid.shape[1] // 8)
    axes.set_xticks(np.arange(grid.shape[1])[::step] + 0.5, [f"{n:.0f}" for n in grid.columns[::step]], fontsize=7.5)
    axes.set_yticks(heights + 0.5, [str(s) for _, s in grid.index], fontsize=7.5)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    for method, first in zip(grid.index.unique("method"), np.cumsum([0, *counts[:-1]]), strict=True):
        axes.text(0, heights[first] - 0.4, shortened(method), va="center", fontweight="bold", fontsize=8)
    if grid.size <= _MOST_NUMBERED_CELLS and grid.shape[1] <= 10:
        for row, column in np.argwhere(~np.isnan(values)):
            axes.text(column + 0.5, row + 0.55, f"{values[row, column]:.2f}", ha="center", va="center", fontsize=7)
    swatches = {
        f"risk {risk:g}": Line2D([], [], color=colours(float(risk) - 1e-3), linewidth=7) for risk in (0, target, 1)
    }
    add_legend(figure, swatches)
    return saved(title, figure)


def ranking(title: str, x: str, rows: pd.DataFrame, style: dict[str, Look]) -> Picture:
    """One bar of uncertainty a method, the least at the top. `rows` has method, x, x_low and x_high."""
    rows = rows.sort_values("x", ascending=False)
    figure, axes = panel(title, x, "", height=0.2 * len(rows) + 0.2, left=1.55)
    for at, (_, row) in enumerate(rows.iterrows()):
        look = style[row["method"]]
        axes.plot([row["x_low"], row["x_high"]], [at, at], color=look["color"])
        axes.plot([row["x"]], [at], markersize=5, **look)
    axes.set_yticks(range(len(rows)), [shortened(label, 22) for label in rows["method"]], fontsize=8)
    axes.set_ylim(-0.6, len(rows) - 0.4)
    axes.set_xlim(rows["x_low"].min() / 2, rows["x_high"].max() * 2)
    log_axis(axes, "x")
    axes.grid(axis="x")
    return saved(title, figure)
