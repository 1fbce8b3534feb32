"""The Network Comparison Test (van Borkulo et al. 2023)."""

from typing import Any, Literal

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets.samples import Samples
from isingbench.methods.builtin.neighbourhood import network_weights
from isingbench.methods.calibration.permutation import permuted_groups
from isingbench.methods.contract import two_sample_test
from isingbench.methods.inference import SAME_DISTRIBUTION, Inference, PValue, Resampling, exceedances

Statistic = Literal["maximum", "strength"]

_ZERO_ONE_SCALE = 4  # the authors' program reports its statistics for 0/1 coding


def _compared(first: Any, second: Any, statistic: Statistic, gamma: float) -> tuple[float, Floats]:
    """The statistic, and each pair's change in weight."""
    before, after = network_weights(first, second, gamma=gamma)
    largest, strength = np.abs(after - before).max(initial=0), abs(np.abs(after).sum() - np.abs(before).sum())
    return _ZERO_ONE_SCALE * float(largest if statistic == "maximum" else strength), after - before


def _explain(
    first: Samples, second: Samples, resampling: Resampling, statistic: Statistic = "maximum", gamma: float = 0.25
) -> Inference:
    score, change = _compared(first, second, statistic, gamma)
    fits = (_compared(*groups, statistic, gamma) for groups in permuted_groups(first, second, resampling))
    scores, largest = np.array([(own, np.abs(moved).max(initial=0)) for own, moved in fits]).T
    selected = exceedances(np.abs(change), largest) <= resampling.level  # against the largest: family-wise
    return Inference(score, change, selected, PValue.counted(score, scores, SAME_DISTRIBUTION, allows_pairs=True))


@two_sample_test(inference=_explain)
def nct(first: Floats, second: Floats, statistic: Statistic = "maximum", gamma: float = 0.25) -> float:
    """The largest difference between two eLasso networks' weights, or the difference in their total strength."""
    return _compared(first, second, statistic, gamma)[0]
