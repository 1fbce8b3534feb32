"""Working with known couplings and unknown fields, for which the column sums are sufficient."""

from collections.abc import Iterator

import numpy as np

from isingbench.datasets._support.arrays import Floats, Integers, Singles, Words
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.graphs import adjacency
from isingbench.datasets._support.lanes import GOLDEN, mix, uniform
from isingbench.datasets.model import IsingModel
from isingbench.datasets.samples import Samples
from isingbench.methods.solvers.primitives import VECTOR_MATH, NotConverged, vector_exp

_ROWS = 2**15  # simulated for each step of the fit
_SWEEPS = 3  # between resamples


def with_fitted_fields(couplings: Floats, x: Samples) -> IsingModel:
    """The model with these couplings under which each item occurs as often as in `x`."""
    target = x.batch().sums()[0] / (x.n + 1)  # as if half a row had each value, so that no field is infinite
    fields = np.arctanh(target) - couplings @ target
    for attempt in range(40):
        model = IsingModel.from_matrix(couplings, fields.round(4), x.names)
        moments = model.sample(_ROWS, rng=0).moments()
        means = moments[-1, :-1]
        gap = target - means
        # The sampler's rows jump when a field moves, so the largest of p errors must have room.
        if (np.abs(gap) <= (1 + attempt / 4) * (np.sqrt((1 - target**2) / _ROWS) + 4 / _ROWS)).all():
            return model
        step = np.linalg.solve(moments[:-1, :-1] - np.outer(means, means) + 8 / _ROWS * np.eye(x.p), gap)
        fields = fields + step * min(0.8, 0.5 / np.sqrt(step @ gap), 1 / np.abs(step).max())
    raise NotConverged("Found no fields under which this network gives the data's prevalences.")


def same_margins(model: IsingModel, x: Samples, count: int, rng: np.random.Generator) -> Iterator[Samples]:
    """Data sets with the column sums of `x`, which are exchangeable with it if it has the model's couplings.

    A reversible chain runs both ways from `x`, which takes a random place in it (Besag and Clifford 1989).
    So a p-value from them is exact however slowly the chain mixes.
    """
    graph = adjacency(model.p, model.edges, model.weights)
    links = graph.indptr.astype(np.int64), graph.indices.astype(np.int64), graph.data
    backward = int(rng.integers(count + 1))
    for length in (backward, count - backward):
        spins = x.by_node()
        for _ in range(length):
            order = rng.permutation(np.tile(np.arange(model.p), _SWEEPS))
            _swap(spins, *links, order, rng.integers(2**64, size=len(order), dtype=np.uint64))
            yield Samples.pack(spins.T)[0]


@kernel(fastmath=VECTOR_MATH)
def _swap(
    spins: Singles, starts: Integers, neighbours: Integers, weights: Floats, order: Integers, seeds: Words
) -> None:
    """For each column in `order`, pair up the rows and let each pair trade values by a heat-bath step."""
    n = spins.shape[1]
    local_field = np.empty(n)
    for at in range(len(order)):
        node, seed = order[at], seeds[at]
        for row in range(n):
            local_field[row] = 0
        for link in range(starts[node], starts[node + 1]):
            other, weight = spins[neighbours[link]], weights[link]
            for row in range(n):
                local_field[row] += weight * other[row]
        own, cut = spins[node], int(uniform(mix(seed)) * n)
        for low, high in ((0, cut), (cut, n)):  # each side of a random cut folds onto itself
            for offset in range((high - low) // 2):
                a, b = np.uint64(low + offset), np.uint64(high - 1 - offset)
                cost = min(40.0, max(-40.0, (own[a] - own[b]) * (local_field[a] - local_field[b])))
                trades = uniform(mix(seed + GOLDEN * (a + np.uint64(1)))) * (1 + vector_exp(cost)) < 1
                own[a], own[b] = (own[b], own[a]) if trades else (own[a], own[b])
