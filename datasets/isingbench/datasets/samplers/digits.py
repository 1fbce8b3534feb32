"""Probabilities as the binary digits that the bit-parallel samplers read."""

import numpy as np

from isingbench.datasets._support.arrays import Floats, Words

USUAL_DIGITS = 13  # of a uniform; they settle all 512 comparisons fifteen times in sixteen


def logistic_digits(log_odds: Floats) -> Words:
    """The first 64 binary digits of 1 / (1 + exp(-log_odds))."""
    smaller = (np.exp(-np.logaddexp(0, np.abs(log_odds))) * 2.0**64).astype(np.uint64)
    return np.where(log_odds > 0, ~smaller, smaller)  # working from the smaller side keeps rare events exact
