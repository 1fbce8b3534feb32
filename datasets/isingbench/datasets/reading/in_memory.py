"""Turning the data that callers hold into packed samples."""

from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isingbench.datasets._support.errors import InputError
from isingbench.datasets.data import Data
from isingbench.datasets.samples import SAW_MINUS_ONE, SAW_OTHER, SAW_ZERO, Samples


def as_data(data: dict[str, Any], **selection: Any) -> Data:
    """Labelled `Samples`, arrays or DataFrames as groups. `selection` goes to `read_groups`."""
    if all(map(is_plain, data.values())) and not selection:
        groups = {label: as_samples(each, label) for label, each in data.items()}
        first = next(iter(groups.values()))
        return Data.of({label: aligned(x, first.p, first.names) for label, x in groups.items()})

    from isingbench.datasets.reading.groups import read_groups

    return read_groups([as_table(each, label) for label, each in data.items()], **selection)


def is_plain(data: Any) -> bool:
    """Whether these are rows of numbers with no names to match and no cell missing."""
    if isinstance(data, Samples):
        return True
    if isinstance(data, str | PathLike) or hasattr(data, "columns") or np.ma.is_masked(data):
        return False
    values = np.asarray(data)
    return values.dtype.kind != "f" or not np.isnan(values).any()


def as_table(data: Any, label: str) -> Any:
    import pandas as pd

    from isingbench.datasets.reading.table import Table

    if isinstance(data, Samples):
        data = pd.DataFrame(np.asarray(data), columns=data.names)
    return data if isinstance(data, Table) else Table.of(data, label)


def as_samples(data: Any, label: str = "x") -> Samples:
    """`Samples`, or an array or DataFrame whose every column is an item and whose every row is complete."""
    if isinstance(data, Samples):
        return data
    if hasattr(data, "columns"):
        samples = as_data({label: data}, columns=[str(name) for name in data.columns]).samples[0]
        if samples.n < len(data):
            raise InputError(f"{label} has {len(data) - samples.n} row(s) with missing values. Drop them first.")
        return samples
    values = np.asarray(data)
    if values.ndim != 2 or not values.size:
        raise InputError(f"{label} must have rows and columns, but has shape {values.shape}.")
    if values.dtype.kind not in "biuf":
        raise InputError(f"{label} holds {values.dtype}. Code it as ±1, 0/1 or boolean, or pass a DataFrame.")
    if np.ma.is_masked(data):
        raise InputError(f"{label} has masked values. Drop those rows first.")
    samples, seen = Samples.pack(_compilable(values))
    if seen & SAW_OTHER:
        row, column = np.argwhere(~np.isin(values, (-1, 0, 1)))[0]
        raise InputError(f"{label}[{row}, {column}] is {values[row, column]}. Code data as ±1, 0/1 or boolean.")
    if seen & SAW_MINUS_ONE and seen & SAW_ZERO:
        raise InputError(f"{label} holds -1, 0 and 1. Code data as ±1 or as 0/1, not both.")
    return samples


def _compilable(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype == bool:
        return values.view(np.int8)
    return values if values.dtype.isnative and values.dtype.char not in "eg" else values.astype(np.float64)


def aligned(samples: Samples, p: int, names: tuple[str, ...] | None) -> Samples:
    """The samples with p columns in the order of `names`. Without names on both sides, by position."""
    if names is not None and samples.names is not None and samples.names != names:
        if odd := sorted(set(names) ^ set(samples.names)):
            raise InputError(f"The columns do not match: {', '.join(odd)} are on one side only.")
        position = {name: at for at, name in enumerate(samples.names)}
        return Samples(samples.words.take([position[name] for name in names], axis=1), samples.n, names)
    if samples.p != p:
        raise InputError(f"The columns do not match: one side has {p} variables and the other {samples.p}.")
    return samples
