"""Comparing one group of data with a reference network, whatever its prevalences."""

from dataclasses import replace

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.errors import whole_number
from isingbench.datasets._support.pairs import upper
from isingbench.datasets.data import Data
from isingbench.datasets.samples import Samples
from isingbench.methods.calibration.margins import same_margins, with_fitted_fields
from isingbench.methods.calibration.resampling import Resampling, calibrated, simultaneous
from isingbench.methods.contract import Method
from isingbench.methods.reductions import detect, needs_first_sample
from isingbench.methods.result import Result
from isingbench.methods.solvers.debiasing import debiased, edgewise

SAME_AS_REFERENCE = "the data have the reference's couplings; how often each item occurs is left free"
MAX_NODES = 300
_CALIBRATING = 1000  # resamples kept for the edges


def compare_with_reference(data: Data, couplings: Floats, method: Method, resampling: Resampling) -> Result:
    """Test `couplings` given the data's column sums, which makes the fields irrelevant."""
    (x,), rng = data.samples, resampling.rng
    whole_number("With a reference, the number of variables", x.p, 2, MAX_NODES)
    model = with_fitted_fields(couplings, x)
    before = [model.sample(x.n, rng).batch()] if needs_first_sample(method, model_is_known=True) else []
    seeds = [int(rng.integers(2**63))]
    scores: list[float] = []
    sums: list[Floats] = []

    def record(rows: Samples) -> None:
        scores.append(float(detect(method, model, Data((*before, rows.batch())), seeds).score[0]))
        if len(sums) < _CALIBRATING:
            sums.append(upper(rows.batch().pair_sums()[0]))

    record(x)
    for rows in same_margins(model, x, resampling.resamples, rng):
        record(rows)

    z = np.abs(sums - np.mean(sums, axis=0)) / (np.std(sums, axis=0) + 1e-9)
    largest, fit = z[1:].max(axis=1), debiased(x, relaxed=True)
    change, error = edgewise(fit.estimate - couplings, fit.variance)
    error[upper(np.logical_or.outer(*[np.abs(x.batch().sums()[0]) == x.n] * 2))] = np.inf
    findings = replace(simultaneous(x.p, change, error, largest, resampling.level, z[0]), score=scores[0])
    return Result(method.name, calibrated(findings, np.array(scores[1:]), SAME_AS_REFERENCE), data, resampling.level)
