"""The Network Comparison Test (van Borkulo et al. 2023)."""

from typing import Literal

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.pairs import all_pairs
from isingbench.datasets.data import Data
from isingbench.datasets.samples import Samples
from isingbench.methods.builtin.neighbourhood import network_weights
from isingbench.methods.calibration.permutation import permuted_groups
from isingbench.methods.calibration.resampling import SAME_DISTRIBUTION, Resampling, calibrated, exceedances
from isingbench.methods.contract import two_sample_test
from isingbench.methods.findings import Findings

Statistic = Literal["maximum", "strength"]

_ZERO_ONE_SCALE = 4  # the authors' program reports its statistics for 0/1 coding


def _compared(first: Samples, second: Samples, statistic: Statistic, gamma: float) -> tuple[float, Floats]:
    """The statistic, and each pair's change in weight."""
    before, after = network_weights(first, second, gamma=gamma)
    largest, strength = np.abs(after - before).max(initial=0), abs(np.abs(after).sum() - np.abs(before).sum())
    return _ZERO_ONE_SCALE * float(largest if statistic == "maximum" else strength), after - before


@two_sample_test(packed=True)
def nct(
    first: Samples,
    second: Samples,
    statistic: Statistic = "maximum",
    gamma: float = 0.25,
    *,
    resampling: Resampling | None,
) -> Findings:
    """The largest difference between two eLasso networks' weights, or the difference in their total strength."""
    score, change = _compared(first, second, statistic, gamma)
    if resampling is None:
        return Findings(score)
    permuted = (data.samples for data in permuted_groups(Data((first.batch(), second.batch())), resampling))
    fits = (_compared(before, after, statistic, gamma) for before, after in permuted)
    scores, largest = np.array([(own, np.abs(moved).max(initial=0)) for own, moved in fits]).T
    selected = exceedances(np.abs(change), largest) <= resampling.level  # against the largest: family-wise
    findings = Findings(score, all_pairs(first.p)[selected], change=change)
    return calibrated(findings, scores, SAME_DISTRIBUTION, paired=True)
