"""How often each item occurs, and whether that differs: reported apart from the edges."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from isingbench.datasets._support.arrays import Flags, Floats
from isingbench.datasets.data import Data
from isingbench.methods.calibration.edges import two_sided
from isingbench.methods.solvers.adjustment import few_subjects_factor


def prevalence_table(data: Data, level: float, reference: Floats | None = None) -> pd.DataFrame:
    """One row an item. `first` is the first group's share, or the reference's. Bonferroni-adjusted."""
    names = data.variables
    present, answered = _cells(data)
    sizes = np.array([own.sum(axis=0) for own in answered])
    asked, sizes = sizes.all(axis=0), np.maximum(sizes, 1)
    shares = np.array([own.sum(axis=0) for own in present]) / sizes
    if len(shares) == 1 and reference is None:
        return pd.DataFrame({"item": names, "second": shares[0]})
    padded = (shares * sizes + 1) / (sizes + 2)  # one row of each value more, so that no variance is 0
    variance = (padded * (1 - padded) / (sizes + 2)).sum(axis=0)
    if reference is not None:
        variance = np.maximum(variance, reference * (1 - reference) / sizes[0])
    elif data.subjects is not None:
        variance = _by_subject(data, shares, sizes) + (1 / sizes**2).sum(axis=0)
        variance *= few_subjects_factor(data.subjects, data.n[0]) ** 2
    first = shares[0] if reference is None else reference
    change, error = shares[-1] - first, np.sqrt(variance)
    half_width = -ndtri(level / (2 * len(names))) * error
    adjusted = np.minimum(1, len(names) * two_sided(change, error))
    columns = {
        "first": first,
        "second": shares[-1],
        "change": change,
        "low": np.maximum(change - half_width, -1 if reference is None else -first),
        "high": np.minimum(change + half_width, 1 if reference is None else 1 - first),
    }
    table = pd.DataFrame({"item": names, **columns, "adjusted": adjusted, "selected": adjusted <= level})
    return table.take(np.flatnonzero(asked)).reset_index(drop=True)


def _cells(data: Data) -> tuple[list[Flags], list[Flags]]:
    """For each group, as (n, p): where an item is present, and where it was answered."""
    answered = np.split(
        np.ones((sum(data.n), data.p), bool) if data.gaps is None else ~data.gaps, np.cumsum(data.n)[:-1]
    )
    return [(x.by_node().T > 0) & own for x, own in zip(data.samples, answered, strict=True)], answered


def _by_subject(data: Data, shares: Floats, sizes: Floats) -> Floats:
    assert data.subjects is not None
    parts = zip(*_cells(data), shares, sizes, (-1, 1), strict=True)
    errors = np.vstack([sign * (present - share) * answered / size for present, answered, share, size, sign in parts])
    return np.array([(np.bincount(data.subjects, column) ** 2).sum() for column in errors.T])
