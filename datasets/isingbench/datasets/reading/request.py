"""All that a user can say about how their tables are to be read, in Python or on the command line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from isingbench.datasets._support.errors import InputError, flag, number, unknown
from isingbench.datasets.data import Covariate, Data
from isingbench.datasets.reading.in_memory import as_data, as_table, is_plain


@dataclass(frozen=True)
class Request:
    """`compare` describes the settings."""

    by: str | None = None
    groups: Any = ()
    paired: str | None = None
    columns: Any = ()
    exclude: Any = ()
    adjust: Any = ()
    adjust_total: bool = False
    missing: str = "use"
    na: Any = ()
    blank: str | None = None
    cut: Any = ()
    transpose: bool = False
    sheet: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name in ("by", "paired", "sheet", "encoding"):
            if not isinstance(given := getattr(self, name), str | None):
                raise InputError(f"{name} must be a name, not {given!r}.")
        for name, choices in {"missing": ("use", "drop"), "blank": ("missing", "absent")}.items():
            if (given := getattr(self, name)) is not None and not (isinstance(given, str) and given in choices):
                raise unknown(f"choice of {name}:", str(given), choices)
        flag("adjust_total", self.adjust_total)
        flag("transpose", self.transpose)
        for name in ("groups", "columns", "exclude", "adjust", "na", "cut"):
            object.__setattr__(self, name, _several(name, getattr(self, name)))
        if self.groups and self.by is None:
            raise InputError("groups picks among the labels of a column, so it needs by.")

    def read(self, sources: Mapping[str, Any]) -> dict[float | None, Data]:
        """The data at each cut, from labelled files, DataFrames, arrays or `Samples`."""
        selects = any(
            value or value == "" for name, value in vars(self).items() if name not in ("missing", "adjust_total")
        )
        if not selects and all(map(is_plain, sources.values())):
            return {None: self._with_total(as_data(dict(sources)))}

        from isingbench.datasets.reading.groups import read_groups
        from isingbench.datasets.reading.items import Coding

        tables, found = [self._table(label, source) for label, source in sources.items()], {}
        selection = self.by, self.groups, self.paired, self.columns, self.exclude
        for cut in self.cut or [None]:
            coding = Coding(self.na, self.blank, cut)
            found[cut] = self._with_total(read_groups(tables, *selection, coding, self.adjust, self.missing != "drop"))
        return found

    def _table(self, label: str, source: Any) -> Any:
        from isingbench.datasets.reading.files import read_table

        if isinstance(source, str | PathLike):
            table = read_table(
                Path(source), self.sheet, self.encoding, self.blank == "absent" and not self.by, self.transpose
            )
            table = replace(table, source=label)
        else:
            table = as_table(source, label)
        return table.transposed() if self.transpose else table

    def _with_total(self, data: Data) -> Data:
        if not self.adjust_total:
            return data
        if data.p < 3:
            raise InputError("With two items, the total score leaves nothing to test.")
        present = np.vstack([np.asarray(x, np.int8) for x in data.samples]) > 0
        totals = (present if data.gaps is None else present & ~data.gaps).sum(axis=1, dtype=float)
        return replace(data, covariates=(*data.covariates, Covariate("the total score", "total", totals)))


READING_SETTINGS = frozenset(each.name for each in fields(Request))


def _several(name: str, given: Any) -> tuple[Any, ...]:
    if given is None or (type(given) is tuple and not given):
        return ()
    values = [given] if np.isscalar(given) or not np.iterable(given) else list(given)
    if name == "cut":
        return tuple(sorted({number("cut", each, -np.inf, np.inf) for each in values}))
    if any(isinstance(each, bool) or np.ndim(each) for each in values) and name != "groups":
        raise InputError(f"{name} must be a name or a list of names, not {given!r}.")
    return tuple(map(str, values))


def labelled(sources: Sequence[Any]) -> dict[str, Any]:
    """Files go by their names, or by their paths where names repeat. Anything else goes by its place."""
    if not all(isinstance(each, str | PathLike) for each in sources):
        return dict(zip(("first", "second") if len(sources) == 2 else ["the table"], sources, strict=True))
    for labels in ([Path(each).name for each in sources], [*map(str, sources)]):
        if len(set(labels)) == len(labels):
            break
    else:
        labels = [f"{label} ({at})" for at, label in enumerate(labels, 1)]
    return dict(zip(labels, sources, strict=True))
