"""A likelihood ratio against a mixture of sparse changes, told neither how many edges changed nor which."""

import math
from functools import lru_cache

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.pairs import upper
from isingbench.datasets.model import IsingModel
from isingbench.datasets.moments import edge_moments, pair_moments
from isingbench.datasets.samples import Batch
from isingbench.methods.contract import NotApplicable, one_sample_test
from isingbench.methods.findings import Findings
from isingbench.methods.solvers.sparse_mixture import Terms, log_mean_exp, shrinking

MAX_NODES_WITH_ADDITIONS = 4000
_PRIOR = {"deleted": 0.9, "added": 0.05, "both": 0.05}
_STEP = 3.0  # standard errors: a new edge is sought where it is just detectable, which also finds larger ones


@one_sample_test(batched=True)
def mixture(model: IsingModel, x: Batch, additions: bool = True) -> Findings:
    """The log likelihood ratio of "some edges were deleted or added", averaged over how many and which."""
    deleted = log_mean_exp(_deletions(model, x.n).log_products(x.edge_sums(model.edges)))
    if not additions or model.p < 2:
        return Findings(scores=deleted)
    if model.p > MAX_NODES_WITH_ADDITIONS:
        raise NotApplicable(
            f"mixture looks for new edges only up to p = {MAX_NODES_WITH_ADDITIONS:,}. Set additions to false."
        )
    positive, negative = _additions(model, x.n)
    sums = np.array([upper(square) for square in x.pair_sums()], float)
    added = log_mean_exp(positive.log_products(sums) + negative.log_products(sums))
    kinds = {"deleted": deleted, "added": added, "both": deleted + added}
    return Findings(scores=np.logaddexp.reduce([kinds[kind] + math.log(prior) for kind, prior in _PRIOR.items()]))


def _moves(steps: Floats, correlations: Floats, n: int, chances: Floats) -> Terms:
    """Moving one coupling by `step` has the ratio exp(step·Σ x_i x_j) / (cosh step + correlation·sinh step)^n."""
    rho = np.clip(correlations, -1 + 1e-15, 1 - 1e-15)
    normalisers = np.logaddexp(np.log1p(rho) + steps, np.log1p(-rho) - steps) - math.log(2)
    return Terms.of(steps, n * normalisers, 1.0, chances)


@lru_cache(maxsize=2)
def _deletions(model: IsingModel, n: int) -> Terms:
    shares_work = model.p <= MAX_NODES_WITH_ADDITIONS and not model.is_forest
    correlations = pair_moments(model, n)[*model.edges.T] if shares_work else edge_moments(model)
    return _moves(-model.weights, correlations, n, shrinking(1 / 2, 1 / max(2, len(model.edges))))


@lru_cache(maxsize=2)
def _additions(model: IsingModel, n: int) -> tuple[Terms, Terms]:
    """A step of each sign at every pair. Those on P's own edges catch a changed weight."""
    correlations = upper(pair_moments(model, n))
    usual = np.median(np.abs(model.weights)) if len(model.weights) else 0.5
    step = np.minimum(usual, _STEP / np.sqrt(n * np.maximum(1 - correlations**2, 1e-12)))
    chances = shrinking(model.p / 4, 1 / 2, ratio=4) / len(correlations)
    return _moves(step, correlations, n, chances), _moves(-step, correlations, n, chances)
