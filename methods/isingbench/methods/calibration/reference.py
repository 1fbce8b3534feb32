"""Comparing one group of data with a reference network, whatever its prevalences."""

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.errors import whole_number
from isingbench.datasets.data import Data
from isingbench.datasets.samples import Samples
from isingbench.methods.calibration.edge_estimates import estimated_edges, with_edges
from isingbench.methods.calibration.margins import same_margins, with_fitted_fields
from isingbench.methods.calibration.resampling import Resampling, calibrated, refuse_unreachable
from isingbench.methods.contract import Method
from isingbench.methods.findings import Findings
from isingbench.methods.reductions import detect, needs_first_sample
from isingbench.methods.result import Result
from isingbench.methods.solvers.pooled_rows import PooledRows

SAME_AS_REFERENCE = (
    "the data follow an Ising model with the reference's couplings; how often each item occurs is left free"
)
MAX_NODES = 300
# Edges are estimated against rows drawn from the reference: ten for each row of data, within these bounds.
_FEWEST_ROWS, _MOST_ROWS = 5000, 100_000


def compare_with_reference(data: Data, couplings: Floats, method: Method, resampling: Resampling) -> Result:
    """Test `couplings` given the data's column sums, which makes the fields irrelevant."""
    (x,), rng = data.samples, resampling.rng
    whole_number("With a reference, the number of variables", x.p, 2, MAX_NODES)
    refuse_unreachable(resampling.level, resampling.resamples)
    model = with_fitted_fields(couplings, x)
    before = [model.sample(x.n, rng).batch()] if needs_first_sample(method, model_is_known=True) else []
    seeds = [int(rng.integers(2**63))]

    def score(rows: Samples) -> float:
        return float(detect(method, model, Data((*before, rows.batch())), seeds).score[0])

    resampled = np.array([score(rows) for rows in same_margins(model, x, resampling.resamples, rng)])
    stand_in = model.sample(max(x.n, min(_MOST_ROWS, max(_FEWEST_ROWS, 10 * x.n))), rng)
    verdict = calibrated(Findings(score(x)), resampled, SAME_AS_REFERENCE)
    findings = with_edges(verdict, estimated_edges(PooledRows.of(stand_in, x), resampling), resampling.level)
    return Result(method.name, findings, data, resampling.level)
