"""Filling a page's template. Every value is escaped."""

import base64
from dataclasses import dataclass
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined


@dataclass(frozen=True)
class Cell:
    text: str
    order: float | None = None  # for sorting, where the cell is a number


def cells(table: pd.DataFrame) -> list[list[Cell]]:
    return [[_cell(value) for value in row] for row in table.itertuples(index=False)]


def _cell(value: Any) -> Cell:
    if pd.isna(value):
        return Cell("")
    if isinstance(value, bool):
        return Cell("yes" if value else "no")
    if isinstance(value, int | float):
        return Cell(f"{value:,.0f}" if value == round(value) else f"{value:.3g}", float(value))
    return Cell(str(value))


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("isingbench.reports.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["embedded"] = lambda svg: f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    environment.filters["cells"] = cells
    return environment.get_template(template).render(**values)
