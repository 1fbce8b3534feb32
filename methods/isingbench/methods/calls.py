"""Applying one method to one set of data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from isingbench.datasets._support.arrays import Integers
from isingbench.datasets._support.errors import whole_number
from isingbench.datasets._support.seeds import Seed, derived_key, stream_key
from isingbench.datasets.draws import Source
from isingbench.datasets.model import IsingModel
from isingbench.datasets.reading.in_memory import aligned, as_samples
from isingbench.methods.contract import Method, NotApplicable
from isingbench.methods.inference import MAX_RESAMPLES, SAME_MODEL, PValue, Result
from isingbench.methods.reductions import detect, needs_first_sample
from isingbench.methods.registry import find_method


@dataclass(frozen=True, eq=False)
class Fit(Result):
    """How well data fit a model. `changed` is the (k, 2) edges that the method names, if it names any."""

    changed: Integers | None


def goodness_of_fit(
    model: IsingModel,
    x: Any,
    method: str | Method = "mixture",
    *,
    rng: Seed = None,
    resamples: int = 999,
    **options: Any,
) -> Fit:
    """Test whether the rows of `x` come from `model`, against `resamples` samples drawn from it."""
    chosen = find_method(method, **options)
    samples = aligned(as_samples(x), model.p, model.names)
    key = stream_key(rng)
    source = Source(model, model, samples.n, samples.n if needs_first_sample(chosen, True) else 0, derived_key(key))
    before, _, seeds = source.draw(range(1))
    scores, edges = detect(chosen, before, samples.batch(), seeds)
    trials = range(1, 1 + whole_number("resamples", resamples, 1, MAX_RESAMPLES))
    null = np.concatenate([detect(chosen, *source.draw(part))[0] for part in source.batches(trials)])
    pvalue = PValue.counted(scores[0], null, SAME_MODEL)
    return Fit(chosen.name, float(scores[0]), pvalue, None if edges is None else edges.pairs())


def learn_structure(x: Any, method: str | Method = "chow_liu", *, rng: Seed = 0, **options: Any) -> Integers:
    """The (k, 2) edges that a learner finds in `x`, as column positions."""
    chosen = find_method(method, **options)
    if chosen.takes != "one sample":
        raise NotApplicable(f"{chosen.name} does not learn a graph. Use a learner, such as chow_liu.")
    edges = chosen.run(as_samples(x).batch(), seeds=(stream_key(rng),)).edges
    assert edges is not None
    return edges.pairs()
