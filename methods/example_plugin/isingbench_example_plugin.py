"""A method that pip adds to isingbench, through the entry point in pyproject.toml."""

import numpy as np
from numpy.typing import NDArray

from isingbench.methods import two_sample_test


@two_sample_test
def correlation_gap(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    """The largest difference between the two samples' pair correlations."""
    return float(np.abs(first.T @ first / len(first) - second.T @ second / len(second)).max())
