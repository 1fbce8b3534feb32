"""The chance that a row is in the second group, given its items.

"Same couplings, any fields" makes the groups' densities differ by a factor exp(δ·x). So this chance is logistic and
linear in the items, whatever interactions the groups share. A change of coupling adds x_i x_j to the regression.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.special import expit

from isingbench.datasets._support.arrays import Floats, Integers, Singles

# Prior variances of a field's shift, to choose from: from no shift to one that alone separates the groups.
_VARIANCES = np.geomspace(1e-6, 4, 45)
_WEAK_PRECISION = 1.0  # a prior this weak matters only where the rows leave a coefficient undetermined
_CHOOSING_STEPS = (0, 1, 3)  # of Newton's method. The variance has settled by then, and must stop moving
# Residuals are taken net of shifts with 10 times the fitted variance, plus 0.3 squared standard errors. Taking out all
# that the items could explain would cost a share p/n of the rows even when no prevalence differs.
_MARGIN, _FLOOR = 10.0, 0.3


class Propensity:
    """A ridge logistic regression, whose penalty on the items has the greatest marginal likelihood.

    `items`, `terms` and each of `blocks` are (variables, rows). The terms are all but unpenalised. Each block, such as
    a covariate's spline, gets a penalty of its own in the way that the items do.
    """

    def __init__(
        self, items: Singles, in_second: Floats, terms: Singles | None = None, blocks: Sequence[Singles] = ()
    ) -> None:
        p, n = items.shape
        design = np.vstack([items, *blocks, *([] if terms is None else [terms]), np.ones(n)], dtype=np.float64)
        ends = np.cumsum([0, p, *map(len, blocks)])
        design[:-1] -= design[:-1].mean(axis=1, keepdims=True)
        precisions, coefficients = np.full(len(design), _WEAK_PRECISION), np.zeros(len(design))
        precisions[-1], coefficients[-1] = 0, math.log(in_second.mean() / (1 - in_second.mean()))
        log_odds = coefficients @ design
        for step in range(50):
            chances = expit(log_odds)
            scaled = design * np.sqrt(chances * (1 - chances))
            information = scaled @ scaled.T
            working = design @ (in_second - chances) + information @ coefficients
            if step in _CHOOSING_STEPS:
                for start, stop in pairwise(ends):
                    precisions[start:stop], order = 0, np.roll(np.arange(len(design)), -start)
                    curvature = (information + np.diag(precisions))[np.ix_(order, order)]
                    precisions[start:stop] = 1 / _likeliest_variance(curvature, working[order], stop - start)
            aim = np.linalg.solve(information + np.diag(precisions), working)
            moved = np.abs(aim @ design - log_odds).max()
            if moved < 0.02:  # of a log-odds; the net residuals lose the rest
                break
            coefficients += (aim - coefficients) * min(1, 5 / moved)  # a full step can overshoot on separated rows
            log_odds = coefficients @ design
        self.term_coefficients, self._precisions, self._information = (
            coefficients[ends[-1] : -1],
            precisions,
            information,
        )
        self._design, self._shrunk = design.astype(np.float32), slice(ends[-1])
        self.chances: Singles = chances.astype(np.float32)
        self.variances: Singles = (chances * (1 - chances)).astype(np.float32)
        self.residuals: Singles = (in_second - chances).astype(np.float32)

    @cached_property
    def _inverse(self) -> Singles:
        """For regression on the design, with weights `variances` and a lighter penalty than the fit's."""
        precisions = self._precisions.copy()
        precisions[self._shrunk] = 1 / (_MARGIN / precisions[self._shrunk] + _FLOOR / self.variances.sum(dtype=float))
        return np.linalg.inv(self._information + np.diag(precisions)).astype(np.float32)

    @cached_property
    def net_residuals(self) -> Singles:
        """Less what the items still explain, so that an error in the fit has no first-order effect."""
        return self._net(self.residuals)

    def _net(self, residuals: Singles) -> Singles:
        return np.asarray(residuals - residuals @ self._design.T @ self._inverse @ self._design * self.variances)

    def unexplained(self, features: Singles) -> Singles:
        """Features of the rows, less their regression on the items."""
        slopes = (features * self.variances) @ self._design.T @ self._inverse
        return np.asarray(features - slopes @ self._design)

    def resampled(self, count: int, rng: np.random.Generator, subjects: Integers | None) -> Singles:
        """(count, rows): net residuals as they might have been under the null."""
        if subjects is not None:  # only each subject's sum is independent, so each subject takes a random sign
            signs = rng.integers(2, size=(count, subjects.max() + 1), dtype=np.int8) * np.int8(2) - np.int8(1)
            return np.asarray(signs[:, subjects] * self.net_residuals)
        labels = rng.random((count, len(self.chances)), np.float32) < self.chances
        return self._net(labels - self.chances)

    @cached_property
    def leverage(self) -> float:
        """The fit's degrees of freedom for each informative row: near 0 with no shift, and large where it overfits."""
        inverse = np.linalg.inv(self._information + np.diag(self._precisions))
        return min(1.0, (np.vdot(inverse, self._information) - 1) / (4 * self.variances.sum(dtype=float)))


def _likeliest_variance(information: Floats, working: Floats, p: int) -> float:
    """For the first p coefficients, in the linear model that one Newton step solves."""
    through_rest = np.linalg.solve(information[p:, p:], information[p:, :p])
    spectrum, basis = np.linalg.eigh(information[:p, :p] - information[:p, p:] @ through_rest)
    spectrum, scores = np.maximum(spectrum, 0), (working[:p] - working[p:] @ through_rest) @ basis
    variances = _VARIANCES[:, None]
    evidence = scores**2 / (spectrum + 1 / variances) - np.log1p(variances * spectrum)
    return float(_VARIANCES[evidence.sum(axis=1).argmax()])
