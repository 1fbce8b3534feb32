"""Applying one method to one set of data."""

from dataclasses import replace
from typing import Any

import numpy as np

from isingbench.datasets._support.arrays import Integers
from isingbench.datasets._support.errors import InputError, flag
from isingbench.datasets._support.seeds import Seed, stream_key
from isingbench.datasets.data import Data
from isingbench.datasets.model import IsingModel
from isingbench.datasets.reading.in_memory import aligned, as_data, as_samples
from isingbench.methods.assessment import Calibration, assess, null_draws
from isingbench.methods.calibration.resampling import resamples_for
from isingbench.methods.contract import Method, NotApplicable
from isingbench.methods.registry import find_method
from isingbench.methods.result import Result


def compare(
    first: Any,
    second: Any,
    method: str | Method = "pooled_score",
    *,
    rng: Seed = None,
    resamples: int | None = None,
    level: float = 0.05,
    fdr: float | None = None,
    paired: str | bool | None = None,
    permute: bool = False,
    **options: Any,
) -> Result:
    """Test whether two groups of binary rows have the same network, and say which edges differ.

    Parameters
    ----------
    first, second : Samples, array_like or DataFrame
        Rows coded ±1, 0/1 or boolean. The columns of DataFrames are matched by name.
    method : str or Method
        Any method that takes two samples or learns a graph.
    rng : int or numpy.random.Generator, optional
    resamples : int, optional
        By default 999, or as many more as the level needs.
    level : float
        That of the test. The named edges and the intervals hold it over all pairs at once.
    fdr : float, optional
        Name edges at this false discovery rate instead, which finds more of them.
    paired : str or bool, optional
        The name of the subjects' column, or True if the groups' rows pair up in order.
    permute : bool
        Take the p-value from permutation even where the method has its own.
    **options
        The method's options.

    Returns
    -------
    Result

    Examples
    --------
    >>> before, after = IsingModel(3, [(0, 1)], 1.0), IsingModel(3, [(1, 2)], 1.0)
    >>> compare(before.sample(200, rng=1), after.sample(200, rng=2), rng=0).pvalue
    0.001
    """
    chosen, fdr = with_fdr(find_method(method, **options), fdr)
    calibration = Calibration(
        resamples_for(level, resamples), level, "always" if flag("permute", permute) else "if needed", fdr
    )
    if not isinstance(paired, str | bool | np.bool_ | None):
        raise InputError(
            "paired must be the name of the subjects' column, or True for rows that pair up in order, not a "
            f"{type(paired).__name__}."
        )
    data = as_data({"first": first, "second": second}, paired=paired if isinstance(paired, str) else None)
    if not isinstance(paired, str) and paired:
        if not len(first) == len(second) == data.n[0] == data.n[1]:
            raise InputError("Pairing rows in order needs groups of equal size with no missing values.")
        note = f"Paired in order: {len(first)} subjects are in both groups."
        data = replace(data, subjects=np.tile(np.arange(len(first)), 2), notes=(*data.notes, note))
    return compare_groups(data, chosen, rng, calibration)


def with_fdr(method: Method, fdr: float | None) -> tuple[Method, float | None]:
    """A plugin that has an option of this name gets the rate itself."""
    return (method.using(fdr=fdr), None) if fdr is not None and "fdr" in method.signature.named else (method, fdr)


def compare_groups(data: Data, method: Method, rng: Seed, calibration: Calibration) -> Result:
    if method.takes == "model":
        raise NotApplicable(
            f"{method.name} tests one sample against a known model: use goodness_of_fit, or --reference."
        )
    findings = assess(method, None, data, [stream_key(rng)], calibration)
    return Result(method.name, findings.trial(0), data, calibration.level)


def goodness_of_fit(
    model: IsingModel,
    x: Any,
    method: str | Method = "mixture",
    *,
    rng: Seed = None,
    resamples: int | None = None,
    **options: Any,
) -> Result:
    """Test whether rows come from a model.

    Parameters
    ----------
    model : IsingModel
    x : Samples, array_like or DataFrame
    method : str or Method
        Any method. Unless it takes the model and has its own p-value, it is calibrated on samples from the model.
    rng : int or numpy.random.Generator, optional
    resamples : int, optional
        By default 999.
    **options
        The method's options.

    Returns
    -------
    Result

    Examples
    --------
    >>> model = IsingModel(3, [(0, 1)], 1.0)
    >>> goodness_of_fit(model, IsingModel(3, [], 0.0).sample(100, rng=1), rng=0).pvalue
    0.001
    """
    chosen, seed = find_method(method, **options), stream_key(rng)
    if not isinstance(model, IsingModel) or not model.is_known:
        raise InputError(
            f"model must be an IsingModel, not a {type(model).__name__}. To test two samples, use compare."
        )
    samples = aligned(as_samples(x), model.p, model.names)
    data, calibration = (
        Data((samples.batch(),), ("x",), model.names or samples.names),
        Calibration(resamples_for(0.05, resamples)),
    )
    if chosen.takes == "two samples":
        stand_in = null_draws(model, samples.n, samples.n, seed).data(range(1)).groups[0]
        data = replace(data, groups=(stand_in, *data.groups), labels=("the model", "x"))
        calibration = replace(calibration, by_harness="always")
    return Result(chosen.name, assess(chosen, model, data, [seed], calibration).trial(0), data, calibration.level)


def learn_structure(x: Any, method: str | Method = "chow_liu", *, rng: Seed = 0, **options: Any) -> Integers:
    """The graph that a learner finds in some rows.

    Parameters
    ----------
    x : Samples, array_like or DataFrame
    method : str or Method
    rng : int or numpy.random.Generator, optional
    **options
        The method's options.

    Returns
    -------
    ndarray, shape (k, 2)
        The edges, as column positions.

    Examples
    --------
    >>> learn_structure(IsingModel(3, [(0, 2)], 1.0).sample(100, rng=0)).tolist()
    [[0, 2]]
    """
    chosen = find_method(method, **options)
    if chosen.takes != "one sample":
        raise NotApplicable(f"{chosen.name} does not learn a graph. Use a learner, such as chow_liu.")
    edges: Integers = chosen.run(as_samples(x).batch(), seeds=(stream_key(rng),)).edges.pairs()
    return edges
