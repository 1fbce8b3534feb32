"""Exact sampling of a cold grid, beside dwave-samplers' tree decomposition."""

import networkx
import numpy as np
import pytest

from isingbench.datasets import IsingModel

SIDE, WEIGHT = 10, 0.6


@pytest.mark.parametrize("contestant", ["isingbench", "dwave-samplers"])
@pytest.mark.parametrize("start", ["warm", "with set-up"])
@pytest.mark.parametrize("n", [100, 1000, 10_000])
def test_sample_a_cold_grid(race, n, start, contestant):
    """We get the nodes in a random order. The peer is handed its quickest order, and keeps nothing between calls."""
    grid = networkx.grid_2d_graph(SIDE, SIDE)
    # Every other diagonal, then the rest: quicker for the peer than rows, diagonals or its own least fill.
    order = sorted(grid, key=lambda cell: (1 - sum(cell) % 2, sum(cell), cell))
    edges = np.array([(order.index(a), order.index(b)) for a, b in grid.edges])
    work, seeds = f"sample a cold grid, p={SIDE**2} n={n}, {start}", iter(range(10**9))
    if contestant == "isingbench":
        model = IsingModel(SIDE**2, np.random.default_rng(0).permutation(SIDE**2)[edges], WEIGHT)
        rows = race(work, contestant, lambda: (model if start == "warm" else model.replace()).sample(n, next(seeds)))
    else:
        sampler = pytest.importorskip("dwave.samplers").TreeDecompositionSampler()
        problem = pytest.importorskip("dimod").BQM({}, dict.fromkeys(map(tuple, edges.tolist()), -WEIGHT), 0, "SPIN")
        settings = {"num_reads": n, "beta": 1.0, "marginals": False, "elimination_order": list(range(SIDE**2))}
        rows = race(work, contestant, lambda: sampler.sample(problem, seed=next(seeds), **settings))
    assert len(rows) == n
