"""Tests of the symmetrised KL divergence through pair correlations, after Daskalakis, Dikkala and Kamath (2019)."""

from typing import Literal

import numpy as np

from isingbench.datasets.model import IsingModel
from isingbench.datasets.moments import pair_moments
from isingbench.datasets.samples import Batch
from isingbench.methods.contract import one_sample_test
from isingbench.methods.findings import Findings

Form = Literal["localising", "learn_then_test"]


@one_sample_test(batched=True)
def divergence(model: IsingModel, x: Batch, form: Form = "localising") -> Findings:
    """The largest gap from P's pair correlations; or their sum, with signs learnt from half of the rows."""
    expected = pair_moments(model, x.n)
    if form == "localising":
        scores = [np.abs(sums - x.n * expected).max() / x.n for sums in x.pair_sums()]
    else:
        learning, testing = x.halves()
        scores = [
            np.vdot(np.sign(np.round(learnt - learning.n * expected, 9)), tested - testing.n * expected)
            / max(1, 2 * testing.n)  # each pair stands twice in the matrix
            for learnt, tested in zip(learning.pair_sums(), testing.pair_sums(), strict=True)
        ]
    return Findings(scores=np.array(scores))
