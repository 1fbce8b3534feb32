"""A method's findings on a user's data, as the user reads them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from isingbench.datasets._support.arrays import Flags, Floats, Integers
from isingbench.datasets._support.errors import InputError, unknown
from isingbench.datasets._support.graphs import dense_couplings
from isingbench.datasets._support.pairs import all_pairs, position, upper
from isingbench.datasets.data import Data
from isingbench.datasets.samples import Samples
from isingbench.methods.calibration.edges import gated, two_sided
from isingbench.methods.findings import Findings

if TYPE_CHECKING:
    import pandas as pd

    from isingbench.methods.description.two_groups import Description


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The outcome of `compare` or `goodness_of_fit`.

    Attributes
    ----------
    method : str
    findings : Findings
        All that the method said, with no edge named unless the test rejects.
    data : Data
        The rows as they were read.
    level : float
    """

    method: str
    findings: Findings
    data: Data
    level: float
    has_default_estimates: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "findings", gated(self.findings, self.level))

    @property
    def statistic(self) -> float:
        """Larger means more changed."""
        return float(self.findings.score)

    @property
    def pvalue(self) -> float:
        return float(self.findings.pvalue)

    @property
    def resamples(self) -> int:
        """0 if the p-value comes from a formula."""
        return self.findings.resamples

    @property
    def pvalue_error(self) -> float:
        """The Monte Carlo standard error."""
        return math.sqrt(self.pvalue * (1 - self.pvalue) / self.resamples) if self.resamples else 0.0

    @property
    def null(self) -> str:
        """The hypothesis that `pvalue` tests."""
        return self.findings.null or f"nothing changed, in the sense of {self.method}'s own test"

    @property
    def adjustment(self) -> str | None:
        """The error that the named edges and the column `adjusted` hold."""
        return self._with_edges.adjustment

    @property
    def n(self) -> tuple[int, ...]:
        """The rows used in each group."""
        return self.data.n

    @property
    def notes(self) -> tuple[str, ...]:
        """How values were read, and what was set aside."""
        return self.data.notes

    @property
    def changed(self) -> Integers | None:
        """(k, 2): the edges named, as column positions. None if the method names no edges."""
        edges: Integers | None = self.findings.edges
        return edges

    @cached_property
    def edges(self) -> "pd.DataFrame":
        """A row for each pair that the data say something about, the most changed first."""
        import pandas as pd

        p, columns = self.data.p, self._columns()
        size = np.abs(columns.get("z", columns.get("change", columns["selected"] * 0)))
        order = np.argsort(-size - columns["selected"] * (size.max(initial=0) + 1), kind="stable")
        for name in ("error", "low", "high"):
            if (values := getattr(self._with_edges, name)) is not None:
                order = order[np.isfinite(values[order])]
        ends = (
            all_pairs(p)[order] if self.data.names is None else np.array(self.data.names, object)[all_pairs(p)[order]]
        )
        return pd.DataFrame({"source": ends[:, 0], "target": ends[:, 1]} | {k: v[order] for k, v in columns.items()})

    @property
    def named_edges(self) -> "pd.DataFrame":
        """The rows of `edges` that are selected."""
        return self.edges[self.edges["selected"]]

    @cached_property
    def networks(self) -> "pd.DataFrame":
        """Each group's weights: `group`, `source`, `target`, and `weight` and `weight_01` on the two scales.

        A row whose `kind` is "threshold" is an item's edge to itself. Two groups' weights differ by the edge's change.
        """
        from isingbench.methods.description.networks import Networks

        return (self._description.networks if len(self.n) == 2 else Networks(self.data)).table(self.weights)

    @cached_property
    def weights(self) -> list[Floats]:
        """Each group's (p, p) matrix of the weights in `networks`, on the ±1 scale."""
        from isingbench.methods.description.networks import Networks

        if len(self.n) != 2:
            return Networks(self.data).weights(self.named)
        change = self._columns()["change"]
        if self.findings.error is not None:  # a pair that the method left out
            change = np.where(np.isfinite(self.findings.error), change, self._description.estimates.change)
        return self._description.networks.weights(
            self.named, dense_couplings(self.data.p, all_pairs(self.data.p), change)
        )

    def to_networkx(self, group: str) -> Any:
        """One group's network as a `networkx.Graph`, which `networkx.write_graphml` can save.

        Parameters
        ----------
        group : str
            The group's label.
        """
        return graph_of(self.networks, group)

    @cached_property
    def strength(self) -> "pd.DataFrame":
        """The global strength and each item's: `first`, `second`, and their `change` with its interval and test."""
        return self._description.strength(self.named)

    @cached_property
    def items(self) -> "pd.DataFrame":
        """For each item, the clearest first: a test that none of its edges changed, and how many are named."""
        return self._description.items(self.named)

    @cached_property
    def prevalence(self) -> "pd.DataFrame":
        """How often each item is present in each group, and whether that differs."""
        from isingbench.methods.description.prevalence import prevalence_table

        return prevalence_table(self.data, self.level)

    @property
    def bound(self) -> float | None:
        """With confidence 1 − `level`, no coupling changed by more than this. None if no pair could be estimated."""
        return float(bounds.max()) if len(bounds := self._description.bounds()) else None

    @property
    def typical_bound(self) -> float | None:
        """The same for the median pair. A few rare items can make `bound` much larger."""
        return float(np.median(bounds)) if len(bounds := self._description.bounds()) else None

    @cached_property
    def named(self) -> Flags:
        """(p, p): whether each pair is named as changed."""
        edges = np.empty((0, 2), np.int64) if self.changed is None else self.changed
        return np.asarray(dense_couplings(self.data.p, edges, np.ones(len(edges))) != 0)

    @cached_property
    def _description(self) -> "Description":
        from isingbench.methods.description.two_groups import Description

        if len(self.n) != 2:
            raise InputError("Strength, items and bounds describe two groups. Use compare.")
        return Description(
            self.data,
            self.level,
            self.pvalue,
            self.findings if self.has_default_estimates and self.findings.change is not None else None,
        )

    @cached_property
    def _with_edges(self) -> Findings:
        """Among several comparisons, the default method leaves the estimates of those that do not reject until now."""
        from isingbench.methods.calibration.edge_estimates import with_edges

        if not self.has_default_estimates or self.findings.change is not None:
            return self.findings
        return with_edges(self.findings, self._description.estimates, self.level)

    def _columns(self) -> dict[str, np.ndarray]:
        found, p = self._with_edges, self.data.p
        change, selected = found.change, np.zeros(p * (p - 1) // 2, bool)
        if change is None and len(self.n) == 2:
            first, second = map(pairwise_couplings, self.data.samples)
            change = second - first
        if found.edges is not None:
            selected[position(p, found.edges)] = True
        z = None if found.error is None else change / found.error
        pvalues = found.edge_pvalues if found.edge_pvalues is not None or z is None else two_sided(change, found.error)
        columns = {"change": change, "selected": selected, "z": z, "low": found.low, "high": found.high}
        columns |= {"pvalue": pvalues, "adjusted": found.adjusted}
        return {name: values for name, values in columns.items() if values is not None}

    def __repr__(self) -> str:
        return f"Result(method={self.method!r}, statistic={self.statistic:.4g}, pvalue={self.pvalue:.3g}, n={self.n})"


def graph_of(networks: "pd.DataFrame", group: str) -> Any:
    import networkx

    rows, graph = networks[networks["group"] == str(group)], networkx.Graph(group=str(group))
    if rows.empty:
        raise unknown("group", str(group), networks["group"].unique())
    for row in rows.sort_values("kind", ascending=False, kind="stable").to_dict("records"):
        if row["kind"] == "threshold":
            graph.add_node(row["source"], threshold=row["weight"], threshold_01=row["weight_01"])
        else:
            graph.add_edge(row["source"], row["target"], weight=row["weight"], weight_01=row["weight_01"])
    return graph


def pairwise_couplings(x: Samples) -> Floats:
    """A quarter of each pair's log odds ratio, with half a row in each cell. In a forest, an edge's weight."""
    moments = x.moments()
    means, products = moments[-1, :-1], moments[:-1, :-1]
    cells = [(a * b, 1 + a * means[:, None] + b * means + a * b * products) for a in (1, -1) for b in (1, -1)]
    return upper(np.sum([sign * np.log(x.n * share / 4 + 0.5) for sign, share in cells], axis=0) / 4)
