"""A likelihood ratio against a mixture of changes, told neither their kind, nor their size, nor where they are."""

import math

import numpy as np

from isingbench.datasets.model import IsingModel, per_model
from isingbench.datasets.moments import edge_moments
from isingbench.datasets.samples import Batch
from isingbench.methods.contract import NotApplicable, one_sample_test
from isingbench.methods.findings import Findings
from isingbench.methods.solvers.known_model import Changes, deletions
from isingbench.methods.solvers.sparse_mixture import Terms, log_mean_exp

MAX_NODES_WITH_ADDITIONS = 4000
# A kind of change pays the log of its prior, so a few percent is enough to leave no blind spot. Deletions get most,
# which keeps the method near their minimax limit. Chosen on the bundled study `constants`.
_PRIOR = {
    "deleted": 0.36,
    "one deleted": 0.18,
    "weakened": 0.16,
    "edges": 0.05,
    "one pair": 0.06,
    "pairs": 0.05,
    "dense": 0.05,
    "deleted and pairs": 0.04,
    "all fields": 0.02,
    "fields": 0.02,
    "fields and pairs": 0.01,
}


@one_sample_test(batched=True)
def mixture(model: IsingModel, x: Batch, additions: bool = True) -> Findings:
    """The log likelihood ratio of "some weights or fields moved", averaged over which, how many and how far."""
    if not additions:
        return Findings(scores=log_mean_exp(_deletions(model, x.n).log_products(x.edge_sums(model.edges))))
    if not 2 <= model.p <= MAX_NODES_WITH_ADDITIONS:
        raise NotApplicable(
            f"mixture looks at all pairs, for p from 2 to {MAX_NODES_WITH_ADDITIONS:,}. "
            "To look for deleted edges alone, set additions to false."
        )
    ratios = _changes(model, x.n).log_ratios(x)
    return Findings(scores=np.logaddexp.reduce([ratio + math.log(_PRIOR[kind]) for kind, ratio in ratios.items()]))


@per_model(2)
def _deletions(model: IsingModel, n: int) -> Terms:
    return deletions(model, edge_moments(model), n)


@per_model(4)
def _changes(model: IsingModel, n: int) -> Changes:
    return Changes(model, n)
