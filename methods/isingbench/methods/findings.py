"""What any method says, for one trial or for a batch."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import KW_ONLY, InitVar, dataclass, replace
from typing import Any

import numpy as np

from isingbench.datasets._support.arrays import Floats, Integers
from isingbench.datasets._support.errors import InputError
from isingbench.datasets._support.pairs import all_pairs
from isingbench.methods.edge_sets import EdgeSets

_PER_TRIAL = ("score", "pvalue")
_PER_PAIR = ("change", "error", "low", "high", "edge_pvalues", "adjusted", "weights")
_MAY_BE_INFINITE = ("error", "low", "high")  # where the data say nothing about a pair
_PROBABILITIES = ("pvalue", "edge_pvalues", "adjusted")


class ContractError(InputError):
    """A plugin returned something that its decorator does not allow."""


@dataclass(eq=False)
class Findings:
    """A method's answer: a score, and any of edges, estimates, intervals and a p-value.

    A value for each pair is given as a (p, p) matrix, or as a vector in the order of `np.triu_indices(p, 1)`. It is
    handed on as such a vector. In a batched method's answer, every array gains a first axis over trials.

    Parameters
    ----------
    score : float, optional
        Larger means more changed. By default minus the p-value, or else the number of edges.
    edges : array_like of int, shape (k, 2), optional
        The pairs named as changed; for a learner, the graph. For a batch, one such array a trial, or `EdgeSets`.
    pvalue : float, optional
        The method's own p-value for "nothing changed".
    change : array_like, optional
        Each pair's estimated coupling in the second group less that in the first, on the ±1 scale.
    error : array_like, optional
        The standard errors of `change`; infinite where the data say nothing.
    low, high : array_like, optional
        Intervals for `change` that hold all pairs at once.
    edge_pvalues, adjusted : array_like, optional
        Each pair's p-value, alone and adjusted for multiplicity.
    weights : array_like, optional
        A learner's estimated couplings. The harness takes their difference as `change`.
    null : str, optional
        In words, the hypothesis that `pvalue` tests.
    adjustment : str, optional
        In words, what `adjusted`, `low` and `high` control.
    fdr : float, optional
        The false discovery rate that `edges` hold, if they heed `Resampling.fdr`.
    resamples : int
        How many resamples `pvalue` rests on; 0 for a formula.
    paired : bool
        Whether the p-value and intervals heed `Resampling.subjects`. If not, repeated measures are permuted instead.
    scores : array_like, optional
        Another name for `score`, which reads better for a batch.

    Examples
    --------
    >>> Findings(3.2, [(0, 1)], pvalue=0.01).pvalue
    0.01
    """

    score: Any = None
    edges: Any = None
    _: KW_ONLY
    pvalue: Any = None
    change: Any = None
    error: Any = None
    low: Any = None
    high: Any = None
    edge_pvalues: Any = None
    adjusted: Any = None
    weights: Any = None
    null: str | None = None
    adjustment: str | None = None
    fdr: float | None = None
    resamples: int = 0
    paired: bool = False
    scores: InitVar[Any] = None

    def __post_init__(self, scores: Any) -> None:
        if self.score is None:
            self.score = scores

    def trial(self, at: int) -> "Findings":
        """One trial of a checked batch."""
        parts = {name: values[at] for name in (*_PER_TRIAL, *_PER_PAIR) if (values := getattr(self, name)) is not None}
        return replace(self, edges=None if self.edges is None else self.edges.pairs(at), **parts)


Findings.scores = property(lambda findings: findings.score)  # type: ignore[attr-defined]
Evidence = Findings


def stacked(trials: Sequence[Findings], owner: str) -> Findings:
    """Single trials as a batch, still to be checked."""
    parts: dict[str, Any] = {}
    for name in ("edges", *_PER_TRIAL, *_PER_PAIR):
        values = [getattr(each, name) for each in trials]
        if given := sum(value is not None for value in values):
            if given < len(trials):
                raise ContractError(f"{owner} returned {name} in some trials and not in others.")
            parts[name] = values
    return replace(trials[0], **parts)


def checked(findings: Findings, trials: int, p: int, owner: str) -> Findings:
    """A batch with its arrays in their one form. Refuses what no trial could mean."""
    parts: dict[str, Any] = {
        name: _numbers(name, values, trials, p, owner)
        for name in (*_PER_TRIAL, *_PER_PAIR)
        if (values := getattr(findings, name)) is not None
    }
    if (edges := findings.edges) is not None:
        if not isinstance(edges, EdgeSets):
            edges = parts["edges"] = EdgeSets.of([_edges(each, owner) for each in edges], p)
        if (edges.trials, edges.p) != (trials, p):
            raise ContractError(f"{owner} must return one set of edges on the {p} nodes for each trial.")
    if not parts:
        return findings
    if ("low" in parts) != ("high" in parts) or ("low" in parts and (parts["low"] > parts["high"]).any()):
        raise ContractError(f"{owner} must return low and high together, with low at most high.")
    if "change" not in parts and parts.keys() & {"error", "low"}:
        raise ContractError(f"{owner} returned error bars without the estimates change.")
    return replace(findings, **parts)


def describe(answer: object) -> str:
    if isinstance(answer, np.ndarray):
        return f"an array of {answer.dtype} with shape {answer.shape}"
    return repr(answer) if answer is None or isinstance(answer, float) else f"a {type(answer).__name__}"


def _as_array(given: Any) -> Any:
    try:
        return np.asarray(list(given) if isinstance(given, Set | Iterator) else given)
    except ValueError:  # ragged
        return np.array(None)


def _numbers(name: str, given: Any, trials: int, p: int, owner: str) -> Floats:
    values, shape = _as_array(given), (trials,) if name in _PER_TRIAL else (trials, p * (p - 1) // 2)
    if name in _PER_PAIR and values.shape == (trials, p, p):
        values, mirrored = values[:, *all_pairs(p).T], values[:, *all_pairs(p).T[::-1]]
        if (
            values.dtype.kind in "biuf"
            and np.nan_to_num(mirrored).any()
            and not np.allclose(values, mirrored, equal_nan=True)
        ):
            raise ContractError(f"{owner} returned a matrix {name} that is neither symmetric nor upper triangular.")
    if values.shape != shape or values.dtype.kind not in "biuf":
        wanted = "one number" if name in _PER_TRIAL else f"a ({p}, {p}) matrix, or one number a pair"
        found = describe(given[0] if isinstance(given, list) and given else given)
        raise ContractError(f"For each trial's {name}, {owner} must return {wanted}, but returned {found}.")
    if not np.isfinite(values).all():
        if np.isnan(values).any():
            raise ContractError(f"{owner} returned NaN in its {name}.")
        if name not in _MAY_BE_INFINITE:
            raise ContractError(f"{owner} returned an infinite {name}; it must be finite.")
    if name in _PROBABILITIES and values.size and not 0 <= values.min() <= values.max() <= 1:
        raise ContractError(f"{owner} returned {name} outside 0 to 1.")
    if name == "error" and (values <= 0).any():
        raise ContractError(f"{owner} returned a standard error that is not above 0.")
    return np.asarray(values, np.float64)


def _edges(given: Any, owner: str) -> Integers:
    edges = _as_array(given)
    if edges.size == 0:
        return np.empty((0, 2), np.int64)
    if edges.ndim != 2 or edges.shape[1] != 2 or edges.dtype.kind not in "iu":
        raise ContractError(f"{owner} must return edges as integers of shape (k, 2), but returned {describe(given)}.")
    return np.asarray(edges, np.int64)
