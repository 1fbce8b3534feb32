"""P-values and simultaneous intervals from resampled statistics."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from isingbench.datasets._support.arrays import Flags, Floats, Integers
from isingbench.datasets._support.errors import InputError, number, whole_number
from isingbench.datasets.data import Covariate, check_subjects
from isingbench.methods.findings import Findings

MAX_RESAMPLES = 1_000_000
_LEAST_EXCEEDANCES = 20  # a p-value that rests on this many has a relative error below a quarter
_FEWEST_EXCEEDANCES = 5
_FEWEST_FOR_A_TAIL = 150

SAME_MODEL = "the rows come from the given model, with its weights and fields"
SAME_COUPLINGS = "the two groups have the same couplings; how often each item occurs may differ"
SAME_DISTRIBUTION = "the two groups have the same distribution, including how often each item occurs"


def fewest_draws(level: float) -> int:
    """With fewer draws under the null, no p-value from them can be as low as the level."""
    return math.ceil(1 / level - 1e-9) - 1


def resamples_for(level: float, given: int | None = None) -> int:
    """By default 999, or more, so that ten of them lie beyond the level. Refuses a given number that is too few."""
    fewest = fewest_draws(number("level", level, 0, 1))
    if given is None:  # past the limit, only a formula will do, and `refuse_unreachable` holds a method to that
        return 999 if fewest > MAX_RESAMPLES else min(MAX_RESAMPLES, max(999, fewest_draws(level / 10)))
    refuse_unreachable(level, whole_number("resamples", given, 1, MAX_RESAMPLES))
    return int(given)


def refuse_unreachable(level: float, resamples: int) -> None:
    if resamples < (fewest := fewest_draws(level)):
        advice = f"Take at least {fewest:,}, or leave the number out."
        if fewest > MAX_RESAMPLES:
            advice = f"That takes more than the limit of {MAX_RESAMPLES:,}. Raise the level, or use deviation."
        raise InputError(f"With {resamples:,} resamples no p-value can be as low as the level {level:g}. {advice}")


def same_couplings(fields: bool, assuming: str) -> str:
    """The null of a test that holds only under an assumption."""
    if fields:
        return f"{SAME_COUPLINGS}. It assumes that {assuming}"
    return (
        f"the two groups have the same couplings. It assumes that {assuming}, and that neither group has fields, so "
        "it may reject when only prevalences differ"
    )


@dataclass(frozen=True, eq=False)
class Resampling:
    """The settings for a method's own p-value and intervals.

    Attributes
    ----------
    rng : numpy.random.Generator
    resamples : int
        How many resamples to take, if the method resamples.
    level : float
        The error to hold: for the test, for naming edges, and for the intervals.
    subjects : ndarray or None
        For repeated measures: a code from 0 for each row's subject, the first group's rows first.
    fdr : float or None
        The false discovery rate at which to name edges. If the method leaves it aside, the harness applies it to the
        edges' p-values.
    gaps, covariates
        As in `Data`. Only a method marked `adjusts` ever meets any.
    comparisons : int
        How many comparisons share the user's level. Above 1, `level` is this one's share. A method marked `adjusts`
        gets no more resamples for that, and must reach it with those that it has.
    """

    rng: np.random.Generator
    resamples: int
    level: float
    subjects: Integers | None = None
    fdr: float | None = None
    gaps: Flags | None = None
    covariates: tuple[Covariate, ...] = ()
    comparisons: int = 1

    def __post_init__(self) -> None:
        whole_number("resamples", self.resamples, 1, MAX_RESAMPLES)
        number("level", self.level, 0, 1)
        if not isinstance(self.rng, np.random.Generator):
            raise InputError(f"rng must be a numpy.random.Generator, not {self.rng!r}.")
        if self.subjects is not None:
            check_subjects(self.subjects)
        if self.fdr is not None:
            number("fdr", self.fdr, 0, 1)


def exceedances(statistics: Floats, resampled: Floats) -> Floats:
    """The resampling p-value of each statistic. It counts the observed one too, so it is never 0."""
    ties = 1e-9 * np.maximum(1, np.abs(statistics))  # rounding must not break a tie in favour of rejecting
    return np.asarray(
        (1 + len(resampled) - np.searchsorted(np.sort(resampled), statistics - ties)) / (1 + len(resampled))
    )


def calibrated(findings: Findings, resampled: Floats, null: str, paired: bool = False) -> Findings:
    """One trial's findings, with the p-value of their score among the `resampled` ones."""
    pvalue = float(exceedances(np.array([findings.score]), resampled)[0])
    return replace(findings, pvalue=pvalue, null=null, resamples=len(resampled), paired=paired)


def until_settled(
    statistic: float, draw: Callable[[int], Floats], resampling: Resampling, most: int
) -> tuple[float, int]:
    """A p-value, and the resamples that it took. `draw(count)` gives up to `most` resampled statistics at a time.

    It stops once so many have reached the statistic that the rest could not change the verdict (Besag and Clifford
    1991). A p-value near or below the level still rests on all of them. Only one of several comparisons, whose
    share of the level may be out of the resamples' reach, gets a p-value from beyond the largest of them.
    """
    total = resampling.resamples
    # Among many comparisons, one exceedance already puts a p-value above its share of the level.
    is_settled_at_once = resampling.comparisons > 1 and resampling.level * (total + 1) < 1
    enough = max(
        _FEWEST_EXCEEDANCES if is_settled_at_once else _LEAST_EXCEEDANCES, math.ceil(resampling.level * (total + 1))
    )
    done, reached, largest = 0, 0, np.empty(0)
    while done < total:
        drawn = draw(min(total - done, most, max(2 * enough, done)))
        running = reached + np.cumsum(drawn >= statistic)
        if running[-1] >= enough:
            done += int(np.searchsorted(running, enough)) + 1
            return enough / done, done
        done, reached = done + len(running), int(running[-1])
        largest = np.sort(np.append(largest, drawn))[-_LEAST_EXCEEDANCES - 1 :]
        if resampling.comparisons > 1 and not reached and done >= min(total, _FEWEST_FOR_A_TAIL):
            pvalue = _beyond(statistic, largest, done)
            if done == total or pvalue < resampling.level / 100:
                return pvalue, done
    return (1 + reached) / (1 + total), total


def _beyond(statistic: float, largest: Floats, count: int) -> float:
    """The p-value of a log likelihood ratio above all `count` resamples, whose tail falls at least as exp(−t).

    Where the largest resamples show a longer tail than that, it is used, with room for its own error.
    """
    scale = max(1.0, 1.4 * float((largest[1:] - largest[0]).mean())) if len(largest) > 1 else math.inf
    return max(1e-300, min(1 / (count + 1), len(largest) / count * math.exp(-(statistic - largest[0]) / scale)))
