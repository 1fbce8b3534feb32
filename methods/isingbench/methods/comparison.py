"""Comparing two groups of data."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.errors import InputError, whole_number
from isingbench.datasets._support.pairs import all_pairs, position, upper
from isingbench.datasets._support.seeds import Seed, stream_key
from isingbench.datasets.reading.in_memory import Groups, as_groups
from isingbench.datasets.samples import Samples
from isingbench.methods.calibration.permutation import permuted_groups
from isingbench.methods.contract import Method, NotApplicable
from isingbench.methods.inference import SAME_DISTRIBUTION, Inference, PValue, Resampling, Result
from isingbench.methods.reductions import detect
from isingbench.methods.registry import find_method

if TYPE_CHECKING:
    import pandas as pd

MAX_NODES = 5000


@dataclass(frozen=True, eq=False)
class Comparison(Result):
    """`edges` has a row for each pair that the data say something about, the most changed first."""

    edges: "pd.DataFrame"
    adjustment: str | None  # what `adjusted`, `low` and `high` control
    n: tuple[int, ...]  # rows used, per group
    notes: tuple[str, ...]


def compare(
    first: Any,
    second: Any,
    method: str | Method = "pooled_score",
    *,
    rng: Seed = None,
    resamples: int = 999,
    level: float = 0.05,
    paired: str | bool | None = None,
    permute: bool = False,
    **options: Any,
) -> Comparison:
    """Test whether two groups of binary rows have the same network, and say which edges differ.

    `paired` is the name of the subjects' column, or True if the groups' rows pair up in order.
    `permute` takes the p-value from permutation even where the method has a calibration of its own.
    """
    chosen = find_method(method, **options)
    groups = as_groups({"first": first, "second": second}, paired=paired if isinstance(paired, str) else None)
    if paired is True:
        if not len(first) == len(second) == groups.samples[0].n == groups.samples[1].n:
            raise InputError("Pairing rows in order needs groups of equal size with no missing values.")
        groups = replace(groups, subjects=np.tile(np.arange(len(first)), 2))
    resampling = Resampling(np.random.default_rng(stream_key(rng)), resamples, level, groups.subjects)
    return compare_groups(groups, chosen, resampling, permute)


def compare_groups(groups: Groups, method: Method, resampling: Resampling, permute: bool = False) -> Comparison:
    first, second = groups.samples
    if method.takes == "model":
        raise NotApplicable(
            f"{method.name} tests one sample against a known model: use goodness_of_fit, or --reference."
        )
    whole_number("The number of variables", first.p, 2, MAX_NODES)
    for label, samples in zip(groups.labels, groups.samples, strict=True):
        if samples.n < 2:
            raise InputError(f"The group {label} has one row. A comparison needs at least two in each.")
    key = stream_key(resampling.rng)
    found = (method.inference or _from_scores(method, key))(first, second, resampling, **method.options)
    if not np.isfinite(found.statistic):
        raise InputError(f"{method.name} gave no finite statistic on these data.")
    pvalue = found.pvalue
    ignores_pairs = groups.subjects is not None and not (pvalue and pvalue.allows_pairs)
    if pvalue is None or permute or ignores_pairs:
        scores = [_detect(method, *pair, key)[0] for pair in permuted_groups(first, second, resampling)]
        pvalue = PValue.counted(_detect(method, first, second, key)[0], np.array(scores), SAME_DISTRIBUTION)
    if ignores_pairs:  # its own error bars take rows as independent, so only the permutation test vouches for edges
        found = replace(found, selected=found.selected & (pvalue.value <= resampling.level), uncertainty=None)
    adjustment = found.uncertainty.adjustment if found.uncertainty else None
    table = edge_table(found, first.names or second.names, first.p)
    return Comparison(method.name, found.statistic, pvalue, table, adjustment, (first.n, second.n), groups.notes)


def _detect(method: Method, first: Samples, second: Samples, seed: int) -> tuple[float, Any]:
    scores, edges = detect(method, first.batch(), second.batch(), [seed])
    return float(scores[0]), edges


def _from_scores(method: Method, seed: int) -> Any:
    """The account of a method that gives only a score, or edges: sizes come from pairwise odds ratios."""

    def explain(first: Samples, second: Samples, *_: Any, **__: Any) -> Inference:
        score, edges = _detect(method, first, second, seed)
        change = pairwise_couplings(second.moments(), second.n) - pairwise_couplings(first.moments(), first.n)
        selected = np.zeros(len(change), bool)
        if edges is not None:
            selected[position(first.p, edges.pairs())] = True
        return Inference(score, change, selected)

    return explain


def pairwise_couplings(moments: Floats, n: int) -> Floats:
    """A quarter of each pair's log odds ratio, with half a row in each cell. In a forest, an edge's weight."""
    means, products = moments[-1, :-1], moments[:-1, :-1]
    cells = [(a * b, 1 + a * means[:, None] + b * means + a * b * products) for a in (1, -1) for b in (1, -1)]
    return upper(np.sum([sign * np.log(n * share / 4 + 0.5) for sign, share in cells], axis=0) / 4)


def edge_table(found: Inference, names: tuple[str, ...] | None, p: int) -> "pd.DataFrame":
    import pandas as pd

    columns = {"change": found.change, "selected": found.selected}
    size, informed = np.abs(found.change), np.ones(len(found.change), bool)
    if (edges := found.uncertainty) is not None:
        columns |= {
            "z": edges.z,
            "low": edges.low,
            "high": edges.high,
            "pvalue": edges.pvalue,
            "adjusted": edges.adjusted,
        }
        size, informed = np.abs(edges.z), np.isfinite(edges.high - edges.low)
    order = np.argsort(-size - found.selected * (size.max() + 1), kind="stable")
    order = order[informed[order]]
    ends = all_pairs(p)[order] if names is None else np.array(names, object)[all_pairs(p)[order]]
    return pd.DataFrame({"source": ends[:, 0], "target": ends[:, 1]} | {k: v[order] for k, v in columns.items()})
