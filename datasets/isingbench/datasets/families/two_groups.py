"""Two groups as an analyst meets them: with fields, and unequal in size and prevalence."""

from numpy.random import Generator

from isingbench.datasets.amounts import Amount
from isingbench.datasets.contract import Family, dataset
from isingbench.datasets.families.cyclic import ferromagnet
from isingbench.datasets.families.trees import random_tree
from isingbench.datasets.scenario import varied


@dataset
def two_group_tree(
    p: int = 31, alpha: float = 0.3, field: Amount = -0.2, shift: Amount = 0.2, ratio: float = 2.0, *, rng: Generator
) -> Family:
    """A random tree with fields, in two groups of unequal size and prevalence."""
    return varied(random_tree(p, alpha, rng=rng), int(rng.integers(2**63)), field=field, shift=shift, ratio=ratio)


@dataset
def two_group_ferromagnet(
    p: int = 40,
    alpha: float = 0.2,
    d: int = 3,
    field: Amount = -0.2,
    shift: Amount = 0.2,
    ratio: float = 2.0,
    *,
    rng: Generator,
) -> Family:
    """A ferromagnet with fields, in two groups of unequal size and prevalence."""
    return varied(ferromagnet(p, alpha, d, rng=rng), int(rng.integers(2**63)), field=field, shift=shift, ratio=ratio)
