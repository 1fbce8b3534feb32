"""Several comparisons that hold one level between them: of every two groups, or at several cuts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets.data import Data
from isingbench.methods.result import Result, graph_of

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Comparisons:
    """The outcome of `compare` on more than two groups, or at more than one cut.

    Its tables join those of its parts, behind the columns `first_group` and `second_group`, or `cut`.

    Attributes
    ----------
    pvalue : float
        One for all: of the hypothesis that nothing differs in any part.
    parts : dict
        The result for each pair of labels, or for each cut. Each holds its share of the level.
    adjusted : ndarray
        Each part's p-value, with the error held over all of them.
    data : Data
        The rows as they were read; with several cuts, at the lowest.
    level : float
    """

    pvalue: float
    parts: "dict[Any, Result | Comparisons]"
    adjusted: Floats
    data: Data
    level: float

    @property
    def clearest(self) -> Result:
        """The comparison with the least p-value."""
        part = min(self.parts.values(), key=lambda each: (each.pvalue, -each.statistic))
        return part if isinstance(part, Result) else part.clearest

    @property
    def is_of_cuts(self) -> bool:
        return not isinstance(next(iter(self.parts)), tuple)

    @property
    def method(self) -> str:
        return self.clearest.method

    @property
    def statistic(self) -> float:
        """That of the clearest comparison."""
        return self.clearest.statistic

    @property
    def resamples(self) -> int:
        """Those of the clearest comparison."""
        return self.clearest.resamples

    @property
    def pvalue_error(self) -> float:
        """The Monte Carlo standard error, in proportion to that of the clearest comparison."""
        return min(self.pvalue, 1 - self.pvalue, self.pvalue * self.clearest.pvalue_error / self.clearest.pvalue)

    @property
    def null(self) -> str:
        null = self.clearest.null if len(self.n) == 2 else self.clearest.null.replace("the two groups", "all groups")
        return f"at every cut, {null}" if self.is_of_cuts else null

    @property
    def adjustment(self) -> str | None:
        """The error that the named edges hold."""
        own = self.clearest.adjustment
        return (
            f"family-wise error {self.level:g} over all comparisons"
            if own and "family" in own
            else own and f"{own} in each comparison"
        )

    @property
    def n(self) -> tuple[int, ...]:
        """The rows in each group."""
        return self.data.n

    @property
    def notes(self) -> tuple[str, ...]:
        """How values were read, and what was set aside."""
        return tuple(dict.fromkeys([*self.data.notes, *(note for part in self.parts.values() for note in part.notes)]))

    @cached_property
    def verdicts(self) -> "pd.DataFrame":
        """A row for each part: its `pvalue`, that `adjusted` for all parts, and whether it `differs`."""
        import pandas as pd

        table = pd.DataFrame([self._key_columns(key) | {"pvalue": part.pvalue} for key, part in self.parts.items()])
        return table.assign(adjusted=self.adjusted, differs=self.adjusted <= self.level)

    @cached_property
    def edges(self) -> "pd.DataFrame":
        """As `Result.edges`."""
        return self._joined("edges").sort_values("selected", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def named_edges(self) -> "pd.DataFrame":
        """The rows of `edges` that are selected. With many groups it is much quicker."""
        least = min(part.pvalue for part in self.parts.values())
        return self._joined("named_edges", lambda part: part.pvalue <= max(part.level, least))

    @cached_property
    def strength(self) -> "pd.DataFrame":
        """As `Result.strength`."""
        return self._joined("strength")

    @cached_property
    def items(self) -> "pd.DataFrame":
        """As `Result.items`."""
        return self._joined("items")

    @cached_property
    def prevalence(self) -> "pd.DataFrame":
        """As `Result.prevalence`."""
        return self._joined("prevalence")

    @cached_property
    def networks(self) -> "pd.DataFrame":
        """As `Result.networks`. With more than two groups, each has its own fit on the edges that all share."""
        from isingbench.methods.description.networks import Networks

        if self.is_of_cuts:
            return self._joined("networks")
        named = np.any([part.named for part in self.parts.values() if isinstance(part, Result)], axis=0)
        return (fits := Networks(self.data)).table(fits.weights(named))

    def to_networkx(self, group: str) -> Any:
        """As `Result.to_networkx`. With several cuts, at the lowest.

        Parameters
        ----------
        group : str
        """
        if not self.is_of_cuts:
            return graph_of(self.networks, group)
        graph = self.parts[cut := min(self.parts)].to_networkx(group)
        graph.graph["cut"] = cut
        return graph

    @property
    def bound(self) -> float | None:
        """As `Result.bound`, over all parts."""
        return max(self._known("bound"), default=None)

    @property
    def typical_bound(self) -> float | None:
        """The median of the parts' own."""
        return float(np.median(bounds)) if (bounds := self._known("typical_bound")) else None

    def _known(self, name: str) -> list[float]:
        return [value for part in self.parts.values() if (value := getattr(part, name)) is not None]

    def _key_columns(self, key: Any) -> dict[str, Any]:
        return {"cut": key} if self.is_of_cuts else dict(zip(("first_group", "second_group"), key, strict=True))

    def _joined(self, name: str, wanted: Callable[[Any], bool] = bool) -> "pd.DataFrame":
        import pandas as pd

        tables = {key: self._rescaled(part, name) for key, part in self.parts.items() if wanted(part)}
        joined = pd.concat(tables, names=[*self._key_columns(next(iter(tables))), "row"])
        return pd.DataFrame(joined.droplevel("row").reset_index())

    def _rescaled(self, part: "Result | Comparisons", name: str) -> "pd.DataFrame":
        """A part's `adjusted` answers to its share of the level. Here it answers to the whole."""
        table: pd.DataFrame = getattr(part, name)
        if "adjusted" not in table or (name.endswith("edges") and "family" not in (part.adjustment or "")):
            return table
        return table.assign(adjusted=np.minimum(1, table["adjusted"] * self.level / part.level))

    def __repr__(self) -> str:
        return f"Comparisons(method={self.method!r}, pvalue={self.pvalue:.3g}, {len(self.parts)} parts, n={self.n})"


def step_down(pvalues: Sequence[float], most_true: int) -> Floats:
    """Holm's adjustment, when at most `most_true` of the hypotheses can hold (Shaffer 1986)."""
    order, adjusted = np.argsort(pvalues, kind="stable"), np.empty(len(pvalues))
    counts = np.minimum(np.arange(len(pvalues), 0, -1), most_true)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(np.array(pvalues)[order] * counts))
    return adjusted


def simes(pvalues: Sequence[float]) -> float:
    """One p-value for "all of these hold"."""
    return float((np.sort(pvalues) * len(pvalues) / np.arange(1, len(pvalues) + 1)).min())
