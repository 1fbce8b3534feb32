"""The design of Cai, Li, Ma and Xia (2019), as in the vignette of their TestBMN."""

from numpy import log, sqrt
from numpy.random import Generator

from isingbench.datasets import IsingModel, build_family, build_scenario, dataset


@dataset
def split_tree(p: int = 50, pairs: int = 5, rows: int = 100, *, rng: Generator) -> tuple[IsingModel, IsingModel]:
    """Θ − Δ and Θ + Δ, where Θ is a preferential-attachment tree and Δ has a few pairs of ±U(1, 2)·√(log p / rows)."""
    seed, unit = int(rng.integers(2**63)), sqrt(log(p) / rows)
    tree = build_family("scale_free", seed, p=p, weights="±U(0.1, 0.5)")
    plus = build_scenario(
        tree, pairs, "reweight", ["random"], seed=seed, among="pairs", amount=f"±U({unit}, {2 * unit})"
    )
    return IsingModel.from_matrix(2 * tree.model.couplings() - plus.truth.couplings()), plus.truth
