"""The files of SPSS, Stata, SAS and R, with their value labels. Codes that they declare missing are missing."""

import importlib
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from isingbench.datasets._support.errors import InputError
from isingbench.datasets.reading.cells import clean
from isingbench.datasets.reading.table import Table, refuse_too_large

Labels = Mapping[str, Mapping[Any, str]]  # each column's label for each code


def _library(name: str, path: Path) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise InputError(
            f'Reading {path.name} needs {name}: install isingbench with its extra, ".[formats]".'
        ) from error


def _readstat(reader: str, path: Path, encoding: str | None) -> Table:
    read = partial(getattr(_library("pyreadstat", path), reader), str(path), encoding=encoding)
    about = read(metadataonly=True)[1]
    refuse_too_large(path.name, about.number_rows or 0, about.number_columns)
    frame, about = read()
    return _labelled(frame, about.variable_value_labels, path)


def _rds(path: Path, encoding: str | None) -> Table:
    rdata = _library("rdata", path)
    with warnings.catch_warnings(action="ignore"):  # it names each class of R's that it reads as a plain one
        classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "haven_labelled": _haven, "haven_labelled_spss": _haven}
        found = rdata.read_rds(path, constructor_dict=classes, default_encoding=encoding or "utf-8")
    refuse_too_large(path.name, len(found), np.size(found[:1]))
    return Table.of(found.to_pandas().rename_axis(index=None) if hasattr(found, "to_pandas") else found, path.name)


def _haven(codes: Any, attributes: Mapping[str, Any]) -> Any:
    """A column that R's package haven read from SPSS or Stata."""
    column, labels = pd.Series(codes), attributes.get("labels")
    lowest, highest = attributes.get("na_range", (np.inf, np.inf))
    column = column.mask(column.isin(list(attributes.get("na_values", ()))) | column.between(lowest, highest))
    named = {} if labels is None else {code: str(label) for label, code in labels.to_series().items()}
    return _with_labels(column, named).array


def _with_labels(codes: "pd.Series[Any]", labels: Mapping[Any, str]) -> "pd.Series[Any]":
    """As categories in the order of their codes. A value with no label stands for itself."""
    used = sorted(codes.dropna().unique())
    names = {code: labels.get(code) or clean(code) for code in used}
    return pd.Series(pd.Categorical(codes.map(names), list(dict.fromkeys(names.values())))) if labels else codes


def _labelled(frame: pd.DataFrame, labels: Labels, path: Path) -> Table:
    frame = frame.assign(**{name: _with_labels(frame[name], own) for name, own in labels.items() if name in frame})
    numbers = {
        clean(name): {clean(label): float(code) for code, label in own.items() if not isinstance(code, str)}
        for name, own in labels.items()
    }
    return replace(Table.of(frame, path.name), numbers=numbers)


READERS: dict[str, Callable[[Path, str | None], Table]] = {
    **dict.fromkeys((".sav", ".zsav"), partial(_readstat, "read_sav")),
    ".dta": partial(_readstat, "read_dta"),
    ".xpt": partial(_readstat, "read_xport"),
    ".sas7bdat": partial(_readstat, "read_sas7bdat"),
    ".rds": _rds,
}
