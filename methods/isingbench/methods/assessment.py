"""The one way from data to a method's whole answer. An analyst's call and a study's trial both take it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from isingbench.datasets._support.errors import whole_number
from isingbench.datasets._support.seeds import derived_key, stream_key
from isingbench.datasets.data import Data
from isingbench.datasets.draws import Draws
from isingbench.datasets.model import IsingModel
from isingbench.methods.calibration.edges import discoveries, two_sided
from isingbench.methods.calibration.permutation import permuted_groups
from isingbench.methods.calibration.resampling import (
    SAME_DISTRIBUTION,
    SAME_MODEL,
    Resampling,
    calibrated,
    refuse_unreachable,
)
from isingbench.methods.contract import Method, NoAnswer, NotApplicable
from isingbench.methods.findings import Findings, checked, stacked
from isingbench.methods.reductions import detect

MAX_NODES = 5000  # an answer holds several numbers for every pair


@dataclass(frozen=True)
class Calibration:
    """What is asked of a method beyond its score."""

    resamples: int = 999
    level: float = 0.05
    # When the harness gives the p-value: by simulating from the model if there is one, or else by permuting rows.
    by_harness: Literal["never", "if needed", "always"] = "if needed"
    fdr: float | None = None
    comparisons: int = 1  # that share the user's level, of which `level` is one's share


def assess(
    method: Method,
    model: IsingModel | None,
    data: Data,
    seeds: Sequence[int],
    calibration: Calibration | None,
    before_call: Callable[[], None] = lambda: None,
) -> Findings:
    """Each trial's findings. `before_call` runs before each call on resampled data."""
    if calibration is None:
        return detect(method, model, data, seeds)
    trials = [_assessed(method, model, data.trial(at), seed, calibration, before_call) for at, seed in enumerate(seeds)]
    return checked(stacked(trials, method.name), data.trials, data.p, method.name)


def null_draws(model: IsingModel, n: int, n_first: int, seed: int) -> Draws:
    """Trial 0 is free to stand for P. The later ones calibrate."""
    return Draws(model, model, n, n_first, derived_key(seed))


def _assessed(
    method: Method,
    model: IsingModel | None,
    data: Data,
    seed: int,
    calibration: Calibration,
    before_call: Callable[[], None],
) -> Findings:
    if model is None:
        whole_number("The number of variables", data.p, 2, MAX_NODES)
        for label, n in zip(data.labels, data.n, strict=True):
            if n < 2:
                raise NoAnswer(f"The group {label} has one row. A comparison needs at least two in each.")
    if (data.covariates or data.gaps is not None) and (not method.adjusts or calibration.by_harness == "always"):
        who = "A permutation test" if method.adjusts else method.name
        raise NotApplicable(f"{who} cannot adjust for covariates or use incomplete rows. pooled_score's own test can.")
    resampling = Resampling(
        np.random.default_rng(seed),
        calibration.resamples,
        calibration.level,
        data.subjects,
        calibration.fdr,
        data.gaps,
        data.covariates,
        calibration.comparisons,
    )
    seeds = [stream_key(resampling.rng)]
    findings = detect(method, model, data, seeds, resampling).trial(0)
    if findings.resamples and not (method.adjusts and calibration.comparisons > 1):
        refuse_unreachable(calibration.level, calibration.resamples)
    ignores_pairs = data.subjects is not None and not findings.paired
    if calibration.fdr and findings.fdr != calibration.fdr:
        findings = _at_rate(findings, data.p, calibration.fdr, method.name)
    if calibration.by_harness == "never" or (
        calibration.by_harness == "if needed" and findings.pvalue is not None and not ignores_pairs
    ):
        return findings
    refuse_unreachable(calibration.level, calibration.resamples)

    def scores(data: Data, seeds: Sequence[int]) -> np.ndarray:
        before_call()
        return np.asarray(detect(method, model, data, seeds).score)

    # The resamples get a plain call, so the score that meets them must come from one too.
    plain = replace(findings, score=scores(data, seeds)[0]) if method.resamples else findings
    if model is not None:
        draws = null_draws(model, data.n[-1], data.n[0] * (len(data.n) > 1), seed)
        parts = draws.batches(range(1, 1 + calibration.resamples), singly=not method.batched)
        return calibrated(plain, np.concatenate([scores(draws.data(at), draws.seeds(at)) for at in parts]), SAME_MODEL)
    permuted = [scores(each, seeds) for each in permuted_groups(data, resampling)]
    findings = calibrated(plain, np.concatenate(permuted), SAME_DISTRIBUTION, paired=True)
    if not ignores_pairs:
        return findings
    # Its own error bars take rows as independent, so only the permutation test vouches for its edges.
    edges = findings.edges if findings.edges is None or findings.pvalue <= calibration.level else []
    return replace(
        findings, edges=edges, error=None, low=None, high=None, edge_pvalues=None, adjusted=None, adjustment=None
    )


def _at_rate(findings: Findings, p: int, fdr: float, name: str) -> Findings:
    """Benjamini and Hochberg's rule, for a method with no rule of its own."""
    from scipy.stats import false_discovery_control

    if findings.edge_pvalues is None and findings.error is None:
        raise NotApplicable(f"{name} gives no p-value for each edge, so fdr does not apply. Use pooled_score.")
    pvalues = two_sided(findings.change, findings.error) if findings.edge_pvalues is None else findings.edge_pvalues
    return discoveries(findings, p, false_discovery_control(pvalues), fdr)
