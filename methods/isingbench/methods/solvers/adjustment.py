"""Missing cells and covariates, as further columns in the regression of a row's group on its items."""

from collections.abc import Sequence

import numpy as np

from isingbench.datasets._support.arrays import Flags, Floats, Integers, Singles
from isingbench.datasets.data import Covariate

MAX_INTERACTIONS = 600
_FEW_VALUES = 12  # a covariate with no more gets a step at each
_SCALE = 3  # of a block's columns, so that the largest prior variance lets one of them separate the groups
_SWEEPS = 8
_GAP_IMBALANCE = 0.3  # an item whose gaps differ by more between the groups would give most rows' group away


def imputed(spins: Singles, gaps: Flags) -> Singles:
    """(p, n) spins with each gap at its best linear prediction from the row's answers. Groups play no part in it."""
    seen = (~gaps).astype(np.float32)
    means = ((spins * seen).sum(axis=1) / np.maximum(seen.sum(axis=1), 1))[:, None]
    centred = (spins - means) * seen
    spread = np.sqrt(np.maximum(1 - means**2, 1e-3))
    spectrum, basis = np.linalg.eigh(centred @ centred.T / (seen @ seen.T + 1) / (spread * spread.T))
    ridge = min(1.0, 0.02 + 2 * len(spins) / spins.shape[1])
    precision = (basis / (np.maximum(spectrum, 0) + ridge)) @ basis.T / (spread * spread.T)
    incomplete = gaps.any(axis=0)
    rows, holes = centred.T[incomplete], [np.flatnonzero(own) for own in gaps[:, incomplete]]
    for _ in range(_SWEEPS):
        for item, own in enumerate(holes):
            rows[own, item] -= rows[own] @ precision[item] / precision[item, item]
    centred[:, incomplete] = rows.T
    return np.where(gaps, np.clip(centred + means, -1, 1), spins).astype(np.float32)


def uncomparable(gaps: Flags, n_first: int) -> Flags:
    """From (n, p) gaps: the items that one group lacks, or lacks far more often than the other."""
    first, second = gaps[:n_first].mean(axis=0), gaps[n_first:].mean(axis=0)
    return np.asarray((np.abs(first - second) > _GAP_IMBALANCE) | (np.maximum(first, second) == 1))


def overlapping(covariates: Sequence[Covariate], n_first: int, n: int) -> Flags:
    """The rows whose covariates the other group has too. The rest give their group away, and say nothing of change."""
    kept = np.ones(n, bool)
    for each in covariates:
        sides = each.values[:n_first], each.values[n_first:]
        if each.kind == "categorical":
            kept &= np.isin(each.values, np.intersect1d(*sides))
        else:
            kept &= (each.values >= max(side.min() for side in sides)) & (
                each.values <= min(side.max() for side in sides)
            )
    return kept


def few_subjects_factor(subjects: Integers, n_first: int) -> float:
    """By how much to widen an error that rests on the spread between subjects who each give a group several rows."""
    from scipy.special import ndtri, stdtrit

    sides = subjects[:n_first], subjects[n_first:]
    fewest = max(2, min((len(np.unique(side)) for side in sides if len(np.unique(side)) < len(side)), default=10**9))
    return float(
        stdtrit(fewest - 1, 0.9995) / ndtri(0.9995) * np.sqrt(fewest / (fewest - 1))
    )  # as for 50 tests at once


def gap_blocks(gaps: Flags) -> list[Singles]:
    """Which cells a row lacks, and how many. Given those, gaps say nothing more about its group."""
    return _varying([gaps.astype(np.float32), _SCALE * _steps(gaps.sum(axis=0, dtype=float), most=5)])


def covariate_blocks(covariate: Covariate, spins: Singles) -> list[Singles]:
    """Any function of the covariate. Its products with the items let it move the fields otherwise in each group."""
    own = linear = linear_terms(covariate)
    if covariate.kind != "categorical":
        is_stepped = covariate.kind == "total" or len(np.unique(covariate.values)) <= _FEW_VALUES
        own = _steps(covariate.values) if is_stepped else _spline(linear[0].astype(float))
    blocks = [_SCALE * own]
    if covariate.kind != "total" and len(linear) * len(spins) <= MAX_INTERACTIONS:
        products = linear[:, None] * (spins - spins.mean(axis=1, keepdims=True))
        blocks.append(products.reshape(-1, spins.shape[1]).astype(np.float32))
    return _varying(blocks)


def linear_terms(covariate: Covariate) -> Singles:
    """Centred: an indicator of each category, or the number's normal score."""
    values = covariate.values
    terms = values == np.unique(values)[:, None] if covariate.kind == "categorical" else _normal_scores(values)[None]
    return np.asarray(terms - terms.mean(axis=1, keepdims=True), np.float32)


def _varying(blocks: list[Singles]) -> list[Singles]:
    return [kept for block in blocks if len(kept := block[np.ptp(block, axis=1) > 0])]


def _steps(values: Floats, most: int = 200) -> Singles:
    return np.asarray(values >= np.unique(values)[1 : most + 1, None], np.float32)


def _normal_scores(values: Floats) -> Floats:
    """So that neither the unit nor an outlier matters."""
    from scipy.special import ndtri

    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(ndtri((np.cumsum(counts) - counts / 2) / len(values))[codes])


def _spline(scores: Floats) -> Singles:
    """Cubic B-splines, summed from the right, so that the ridge penalises roughness. More rows get more knots."""
    from scipy.interpolate import BSpline

    inner = np.linspace(scores.min(), scores.max(), 2 + round(len(scores) ** 0.25))
    basis = BSpline.design_matrix(scores, np.pad(inner, 3, "edge"), 3).toarray().T
    return np.asarray(np.cumsum(basis[::-1], axis=0)[:-1], np.float32)
