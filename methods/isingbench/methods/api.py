"""Applying one method to one set of data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from isingbench.datasets._support.arrays import Integers
from isingbench.datasets._support.errors import InputError, flag
from isingbench.datasets._support.seeds import Seed, stream_key
from isingbench.datasets.data import Data
from isingbench.datasets.model import IsingModel
from isingbench.datasets.reading.in_memory import aligned, as_samples
from isingbench.datasets.reading.request import READING_SETTINGS, Request, labelled
from isingbench.methods.analysis import Analysis
from isingbench.methods.assessment import Calibration, assess, null_draws
from isingbench.methods.calibration.resampling import resamples_for
from isingbench.methods.contract import Method, NotApplicable
from isingbench.methods.registry import find_method
from isingbench.methods.result import Result


def compare(
    first: Any,
    second: Any = None,
    method: str | Method = "pooled_score",
    *,
    rng: Seed = None,
    resamples: int | None = None,
    level: float = 0.05,
    paired: str | bool | None = None,
    permute: bool = False,
    **options: Any,
) -> Any:
    """Test whether groups of binary rows have the same network, and say which edges differ.

    Parameters
    ----------
    first, second : Samples, array_like, DataFrame or path
        Two groups. The columns of DataFrames and files are matched by name. Without `second`, `first` is one table
        with a column `by`, or a dict from each group's label to its rows.
    method : str or Method
        Any method that takes two samples or learns a graph.
    rng : int or numpy.random.Generator, optional
    resamples : int, optional
        By default 999, or as many more as the level needs.
    level : float
        That of the test. The named edges and the intervals hold it over all pairs at once.
    paired : str or bool, optional
        The name of the subjects' column, or True if the groups' rows pair up in order.
    permute : bool
        Take the p-value from permutation even where the method has its own.
    **options
        The method's options, and those below. A plugin that has an option of the same name gets it instead.

    Other Parameters
    ----------------
    by : str
        The column that names each row's group.
    groups : list of str
        Which groups of `by` to compare, in order. By default all.
    fdr : float
        Name edges at this false discovery rate instead, which finds more of them.
    edges : list of pairs of items
        Test these edges alone, which were named before the data were seen.
    adjust : list of str
        Columns of covariates, numeric or categorical.
    adjust_total : bool
        Allow for groups that were selected on their total score.
    missing : {"use", "drop"}
        Whether incomplete rows are used, as by default, or left out.
    cut : float or list of float
        A rating or a count of this much or more is present. Several cuts are each tested.
    na : list
        Further values that mark a missing answer.
    blank : {"missing", "absent"}
        What an empty cell means.
    columns, exclude : list of str
        The items to use, or to leave out: names, patterns such as "q*", or ranges such as "A1:A5".
    transpose : bool
        Each row of the tables is an item, and each column a sample.
    sheet, encoding : str
        Of a workbook with several sheets, and of a text file in an unusual encoding.

    Returns
    -------
    Result or Comparisons
        `Comparisons` for more than two groups, or more than one cut.

    Examples
    --------
    >>> before, after = IsingModel(3, [(0, 1)], 1.0), IsingModel(3, [(1, 2)], 1.0)
    >>> compare(before.sample(200, rng=1), after.sample(200, rng=2), rng=0).pvalue
    0.001
    """
    if not isinstance(paired, str | bool | np.bool_ | None):
        raise InputError(
            "paired must be the name of the subjects' column, or True for rows that pair up in order, "
            f"not a {type(paired).__name__}."
        )
    found = find_method(method)
    ours = {
        key: options.pop(key)
        for key in (*READING_SETTINGS, "fdr", "edges")
        if key in options and key not in found.signature.named
    }
    chosen = found.using(**options) if options else found
    analysis = Analysis(
        chosen,
        stream_key(rng),
        level,
        resamples,
        flag("permute", permute),
        ours.pop("fdr", None),
        ours.pop("edges", None),
    )
    request = Request(**ours, paired=paired if isinstance(paired, str) else None)
    cuts = analysis.read(request, _sources(first, second, request.by))
    if not isinstance(paired, str) and paired:
        cuts = {cut: _paired_in_order(data) for cut, data in cuts.items()}
    return analysis.of_cuts(cuts)


def _sources(first: Any, second: Any, by: str | None) -> dict[str, Any]:
    if second is None and isinstance(first, Mapping) and by is None and len(first) > 1:
        return {str(label): rows for label, rows in first.items()}
    if (second is None) == (by is None) or isinstance(first, Mapping):
        raise InputError("Give two groups, or one table and its column by, or a dict of two or more groups.")
    return labelled([first] if second is None else [first, second])


def _paired_in_order(data: Data) -> Data:
    if len(set(data.n)) > 1 or any(note.startswith("Left out") for note in data.notes):
        raise InputError("Pairing rows in order needs groups of equal size, with no row left out. Name an id column.")
    note = f"Paired in order: {data.n[0]} subjects are in every group."
    return replace(data, subjects=np.tile(np.arange(data.n[0]), len(data.n)), notes=(*data.notes, note))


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
