"""What a careful NumPy user would write. Each is tuned: the ratios are only as honest as these are fast."""

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import ndtri


def sample_binary_tree(p, n, alpha, rng, cut=()):
    """(p, n) int8: float32 uniforms, then products down the tree a level at a time. `cut` nodes lose their parent."""
    agree = np.full((p, 1), (1 + np.tanh(alpha)) / 2, np.float32)
    agree[[0, *cut]] = 0.5
    x = (rng.random((p, n), dtype=np.float32) < agree).view(np.int8)
    x += x
    x -= 1
    start = 1
    while start < p:
        level = np.arange(start, min(2 * start + 1, p))
        x[start : level[-1] + 1] *= x[(level - 1) // 2]
        start = 2 * start + 1
    return x


def chow_liu(x):
    """The spanning tree on |correlation|, from (p, n) float32. It skips the mutual information that ours computes."""
    return minimum_spanning_tree(np.triu(-1 - np.abs(x @ x.T), 1)).nonzero()


def study_trials(p, n, alpha, s, trials, rng):
    """T_P and Chow-Liu on `trials` draws, half of them with s edges deleted."""
    children = np.arange(1, p)
    parents = (children - 1) // 2
    cut = rng.choice(children, s, replace=False)
    scores = np.empty((trials, 2))
    for trial in range(trials):
        x = sample_binary_tree(p, n, alpha, rng, cut if trial % 2 else ())
        low, high = chow_liu(x.astype(np.float32))
        scores[trial] = (-(x[1:] * x[parents]).sum(dtype=np.int32) / n, 2 * np.count_nonzero((high - 1) // 2 != low))
    return scores


def kliep(first, second, fields, tolerance=1e-6):
    """The authors' two solves by accelerated proximal gradient with restarts, on BLAS, in Gram form."""
    n, p = first.shape
    if fields:
        first, second = (np.column_stack([x, np.ones(len(x))]) for x in (first, second))
    target = second.T @ second / len(second)

    def loss(delta):
        exponents = np.einsum("ij,ij->i", first @ delta, first) / 2
        weights = np.exp(exponents - exponents.max())
        return exponents.max() + np.log(weights.sum()) - np.vdot(delta, target) / 2, weights / weights.sum()

    def gradient(weights):
        scaled = first * np.sqrt(weights)[:, None]
        return scaled.T @ scaled - target

    def solve(delta, penalties):
        ahead, momentum, step = delta, 1.0, 1.0
        while True:
            value, weights = loss(ahead)
            slope = gradient(weights)
            while True:
                moved = ahead - step * slope
                moved = np.sign(moved) * np.maximum(np.abs(moved) - step * penalties, 0)
                change = moved - ahead
                if np.abs(change).max() <= tolerance * step:
                    return moved, weights, slope
                if (
                    loss(moved)[0]
                    <= value + (np.vdot(slope, change) + np.vdot(change, change) / (2 * step)) / 2 + 1e-13
                ):
                    break
                step *= 0.6
            momentum = 1.0 if np.vdot(change, moved - delta) < 0 else momentum
            following = (1 + np.sqrt(1 + 4 * momentum**2)) / 2
            ahead, delta, momentum = moved + (momentum - 1) / following * (moved - delta), moved, following

    def with_free_fields(penalties):
        penalties[p:], penalties[:, p:] = 0, 0
        np.fill_diagonal(penalties, np.inf)
        return penalties

    delta, weights, slope = solve(np.zeros_like(target), with_free_fields(np.full_like(target, np.inf)))
    for _ in range(2):
        first_part = np.maximum(n * weights @ weights - (slope + target) ** 2, 0) / (n - 1)
        errors = np.sqrt((1 - target**2) / (len(second) - 1) + first_part)
        delta, weights, slope = solve(delta, with_free_fields(-1.01 * ndtri(0.1 / (p * (p - 1))) * errors))
    return delta[:p, :p]
