"""Comparing one group of data with a reference network, whatever its prevalences."""

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.errors import whole_number
from isingbench.datasets._support.pairs import upper
from isingbench.datasets.reading.in_memory import Groups
from isingbench.datasets.samples import Samples
from isingbench.methods.calibration.margins import same_margins, with_fitted_fields
from isingbench.methods.comparison import Comparison, edge_table
from isingbench.methods.contract import Method
from isingbench.methods.inference import Inference, PValue, Resampling, exceedances, simultaneous
from isingbench.methods.reductions import detect, needs_first_sample
from isingbench.methods.solvers.debiasing import debiased, edgewise

SAME_AS_REFERENCE = "the data have the reference's couplings; how often each item occurs is left free"
MAX_NODES = 300
_CALIBRATING = 1000  # resamples kept for the edges


def compare_with_reference(groups: Groups, couplings: Floats, method: Method, resampling: Resampling) -> Comparison:
    """Test `couplings` given the data's column sums, which makes the fields irrelevant."""
    (x,), rng = groups.samples, resampling.rng
    whole_number("With a reference, the number of variables", x.p, 2, MAX_NODES)
    model = with_fitted_fields(couplings, x)
    before = model.sample(x.n, rng).batch() if needs_first_sample(method, model_is_known=True) else model
    seeds = [int(rng.integers(2**63))]
    scores: list[float] = []
    sums: list[Floats] = []

    def record(data: Samples) -> None:
        scores.append(float(detect(method, before, data.batch(), seeds)[0][0]))
        if len(sums) < _CALIBRATING:
            sums.append(upper(data.batch().pair_sums()[0]))

    record(x)
    for data in same_margins(model, x, resampling.resamples, rng):
        record(data)
    pvalue = PValue.counted(scores[0], np.array(scores[1:]), SAME_AS_REFERENCE)

    z = np.abs(sums - np.mean(sums, axis=0)) / (np.std(sums, axis=0) + 1e-9)
    largest, fit = z[1:].max(axis=1), debiased(x, relaxed=True)
    change, error = edgewise(fit.estimate - couplings, fit.variance)
    error[upper(np.logical_or.outer(*[np.abs(x.batch().sums()[0]) == x.n] * 2))] = np.inf
    edges = simultaneous(change, error, largest, resampling.level).confirmed(
        exceedances(z[0], largest), resampling.level
    )
    found = Inference(scores[0], change, edges.adjusted <= resampling.level, pvalue, edges)
    return Comparison(
        method.name, scores[0], pvalue, edge_table(found, x.names, x.p), edges.adjustment, (x.n,), groups.notes
    )
