"""How often each item occurs, and whether that differs: reported apart from the edges."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets.data import Data
from isingbench.methods.calibration.edges import two_sided


def prevalence_table(data: Data, level: float, reference: Floats | None = None) -> pd.DataFrame:
    """One row an item. `first` is the first group's share, or the reference's. Bonferroni-adjusted."""
    names = data.variables
    sizes = np.array([[x.n] for x in data.samples])
    shares = np.array([(1 + x.batch().sums()[0] / x.n) / 2 for x in data.samples])
    if len(shares) == 1 and reference is None:
        return pd.DataFrame({"item": names, "second": shares[0]})
    padded = (shares * sizes + 1) / (sizes + 2)  # one row of each value more, so that no variance is 0
    variance = (padded * (1 - padded) / (sizes + 2)).sum(axis=0)
    if reference is not None:
        variance = np.maximum(variance, reference * (1 - reference) / sizes[0])
    elif data.subjects is not None:
        variance = _by_subject(data, shares) + (1 / sizes**2).sum()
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
    return pd.DataFrame({"item": names, **columns, "adjusted": adjusted, "selected": adjusted <= level})


def _by_subject(data: Data, shares: Floats) -> Floats:
    assert data.subjects is not None
    parts = zip(data.samples, shares, (-1, 1), strict=True)
    errors = np.vstack([sign * ((np.asarray(x) > 0) - share) / x.n for x, share, sign in parts])
    return np.array([(np.bincount(data.subjects, column) ** 2).sum() for column in errors.T])
