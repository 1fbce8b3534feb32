"""Debiased node-wise lasso estimates with their variances (Cai, Li, Ma and Xia 2019)."""

import math
from dataclasses import dataclass

import numpy as np

from isingbench.datasets._support.arrays import Floats, Integers, Singles
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets.samples import Samples
from isingbench.methods.solvers.logistic import lasso
from isingbench.methods.solvers.primitives import VECTOR_MATH


@dataclass(frozen=True, eq=False)
class Debiased:
    """(p, p) arrays over ordered pairs: entry (r, t) is from node r's regression."""

    initial: Floats
    estimate: Floats
    variance: Floats


def fitted_network(
    x: Samples, fields: bool = True, scale: float = 0.5, relaxed: bool = False
) -> tuple[Floats, Singles, Singles]:
    """Symmetric lasso weights; and as (p, n), the spins and each one's expected value given the others."""
    fit = lasso(x, scale, fields, relaxed)
    weights = (fit.weights + fit.weights.T) / 2
    # Symmetrising must not move a node's mean.
    offsets = fit.fields + (fit.weights - weights) @ x.batch().sums()[0] / x.n * fields
    spins = x.by_node()
    expected = np.tanh(weights.astype(np.float32) @ spins + offsets.astype(np.float32)[:, None])
    return weights, spins, np.clip(expected, -1 + 1e-6, 1 - 1e-6)


def debiased(x: Samples, fields: bool = True, scale: float = 0.5) -> Debiased:
    weights, spins, expected = fitted_network(x, fields, scale)
    residuals, conditional_variance = spins - expected, 1 - expected**2
    # Where a weight is 0, v is half of node t's residual, and the three sums are matrix products.
    sums = np.array(
        [
            residuals @ residuals.T,
            conditional_variance @ (residuals * spins).T,
            conditional_variance @ (residuals**2).T,
        ],
        float,
    )
    _resum_edges(spins, expected, weights, np.ascontiguousarray(np.argwhere(weights)), sums)
    informed = (sums[1] > 1e-6) & (sums[2] > 1e-9)
    step = np.divide(sums[0], sums[1], out=np.zeros_like(weights), where=informed)
    return Debiased(weights, weights + step, np.divide(1, sums[2], out=np.full_like(weights, np.inf), where=informed))


@kernel(fastmath=VECTOR_MATH)
def _resum_edges(spins: Singles, expected: Singles, weights: Floats, edges: Integers, sums: Floats) -> None:
    """The same sums where a weight is not 0. The addition rule of tanh spares every exponential."""
    for e in range(len(edges)):
        r, t = edges[e, 0], edges[e, 1]
        tau = math.tanh(weights[r, t])
        x_r, x_t, mean_r, mean_t = spins[r], spins[t], expected[r], expected[t]
        score = slope = information = 0.0
        for i in range(len(x_r)):
            # tanh a and tanh b as fractions, then tanh(b − atanh(τ tanh a)) with a single division.
            a_top, a_bottom = mean_r[i] - tau * x_t[i], 1 - tau * x_t[i] * mean_r[i]
            b_top, b_bottom = mean_t[i] - tau * x_r[i], 1 - tau * x_r[i] * mean_t[i]
            twice_v = x_t[i] - (b_top * a_bottom - tau * a_top * b_bottom) / (a_bottom * b_bottom - tau * a_top * b_top)
            conditional_variance = 1.0 - 1.0 * mean_r[i] * mean_r[i]
            score += twice_v * (x_r[i] - mean_r[i])
            slope += twice_v * x_t[i] * conditional_variance
            information += twice_v * twice_v * conditional_variance
        sums[0, r, t], sums[1, r, t], sums[2, r, t] = score, slope, information
