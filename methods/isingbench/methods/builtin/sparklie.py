"""SparKLIE+ (Kim, Liu and Kolar 2021): KLIEP debiased pair by pair, with a multiplier bootstrap."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from isingbench.datasets._support.arrays import Floats, Singles
from isingbench.datasets._support.pairs import all_pairs
from isingbench.datasets.samples import Samples
from isingbench.methods.builtin.kliep import ASSUMPTION, fit_change
from isingbench.methods.calibration.edges import simultaneous
from isingbench.methods.calibration.resampling import Resampling, calibrated, same_couplings
from isingbench.methods.contract import NotApplicable, two_sample_locator
from isingbench.methods.findings import Findings
from isingbench.methods.solvers.columns import Columns
from isingbench.methods.solvers.edge_changes import edge_changes
from isingbench.methods.solvers.inverse_rows import inverse_rows
from isingbench.methods.solvers.pooled_rows import PooledRows
from isingbench.methods.solvers.refits import Refits

MAX_NODES = 100
MAX_FEATURE_CELLS = 2**26  # rows of both groups × pairs
_BLOCK_CELLS = 2**17


@two_sample_locator(packed=True)
def sparklie(
    first: Samples, second: Samples, fields: bool = True, *, rng: np.random.Generator, resampling: Resampling | None
) -> Findings:
    """The largest |z| of KLIEP's debiased estimates; edges and intervals by a multiplier bootstrap."""
    resampling = resampling or Resampling(rng, resamples=199, level=0.05)  # its published rule counts edges
    (n_first, p), n_second = first.shape, len(second)
    if p > MAX_NODES or (n_first + n_second) * p * (p - 1) // 2 > MAX_FEATURE_CELLS:
        raise NotApplicable(
            f"sparklie inverts a Hessian over all pairs, so it is limited to p = {MAX_NODES} and to "
            f"{MAX_FEATURE_CELLS:,} rows × pairs. Use kliep or deviation."
        )
    columns = Columns.of(first, second, varying=True)
    change, terms = _debias(columns.samples[0], columns.samples[1], fields)
    error = np.sqrt(np.einsum("ij,ij->i", terms, terms, dtype=float))
    if (lost := error < 1e-9).any():
        # No reweighting of the first group moves a pair that is fixed there, so the pair's own tables stand in.
        tables, shape = edge_changes(PooledRows.of(columns.samples[0], columns.samples[1])), terms[lost].shape
        change[lost], error[lost] = tables.change[lost], tables.error[lost]
        terms[lost] = rng.standard_normal(shape) * error[lost, None] / math.sqrt(shape[1])
    terms /= error[:, None]
    largest = np.concatenate(
        [np.abs(terms @ draws).max(axis=0, initial=0) for draws in _multipliers(terms, resampling)]
    )
    change, error = columns.restored_pairs(change), columns.restored_pairs(error, np.inf)
    findings = simultaneous(p, change, error, resampling.level, largest)
    return calibrated(
        replace(findings, score=np.abs(change / error).max()), largest, same_couplings(fields, ASSUMPTION)
    )


def _multipliers(terms: Singles, resampling: Resampling) -> Iterator[Singles]:
    for done in range(0, resampling.resamples, 250):
        yield resampling.rng.standard_normal((terms.shape[1], min(250, resampling.resamples - done)), np.float32)


def _debias(first: Samples, second: Samples, fields: bool) -> tuple[Floats, Singles]:
    """Each pair's estimate, and (pairs, rows): what each row of P and then of Q adds to its error."""
    fit, pairs = fit_change(first, second, fields, None), all_pairs(first.p)
    weights, spins = fit.solution.weights, (fit.problem.spins, second.by_node(constant=True))
    on_p, on_q = (x[pairs[:, 0]] * x[pairs[:, 1]] for x in spins)
    root = np.sqrt(weights)
    if fields:
        # Work on what the fields and a constant leave of each feature, in units of its spread.
        basis = spins[0] * root
        dual = np.linalg.pinv(basis @ basis.T, 1e-10, hermitian=True) @ basis
        slopes = on_p @ (dual * root).T
        left_p, left_q = on_p - slopes @ spins[0], on_q - slopes @ spins[1]
        # A heavy row pulls the fields toward itself, and so hides part of its own error.
        influence = weights / np.maximum(1 - np.einsum("ij,ij->j", dual, basis), 1e-3)
        rows, spread = 1 / float(weights @ weights), np.sqrt(np.maximum(left_p**2 @ weights, 1e-300))
        spread[spread < 1e-5] = np.inf
    else:
        left_p, left_q = on_p.astype(float), on_q.astype(float)
        influence, rows, spread = weights, first.n, np.ones(len(pairs))
    centred = (left_p - (left_p @ weights)[:, None]) * root
    centred /= spread[:, None]
    penalty = math.sqrt(2 * math.log(max(1, len(pairs))) / rows)
    omega = inverse_rows(centred @ centred.T, penalty, published=not fields)
    omega = omega.multiply(1 / spread).multiply(1 / spread[:, None]).tocsr()
    del centred
    # The fit and each row of ω were chosen on these same rows, so the residuals understate the error on fresh ones.
    fitted = np.diff(omega.indptr) + np.count_nonzero(fit.solution.values)
    inflation = np.sqrt(1 + fitted / rows)

    change, terms = np.empty(len(pairs)), np.empty((len(pairs), first.n + second.n), np.float32)
    refits, size = Refits(fit.problem, fit.solution), max(16, _BLOCK_CELLS // first.n)
    for start in range(0, len(pairs), size):
        block = slice(start, start + size)
        # A pair's own refit runs off when one of its cells is nearly empty, as it often is under fields.
        values, reweighted = refits.shared(pairs[block]) if fields else refits.each(pairs[block], on_p[block])
        along_p, along_q = omega[block] @ left_p, omega[block] @ left_q
        change[block] = values - np.einsum("ij,ij->i", reweighted, along_p) + along_q.mean(axis=1)
        own_p, own_q = (each - each.mean(axis=1, keepdims=True) for each in (along_p * influence, along_q / second.n))
        if fields:  # a rare pair can look steady in one group by luck, so each group vouches for the other
            _raise_to(own_p, along_q.var(axis=1) / rows)
            _raise_to(own_q, along_p**2 @ weights / second.n)
            own_p, own_q = own_p * inflation[block, None], own_q * inflation[block, None]
        terms[block, : first.n], terms[block, first.n :] = own_p, own_q
    return change, terms


def _raise_to(terms: Floats, variances: Floats) -> None:
    """Scale up each row of `terms` whose squares sum to less than its variance."""
    terms *= np.sqrt(np.maximum(1, variances / np.maximum(np.einsum("ij,ij->i", terms, terms), 1e-300)))[:, None]
