"""The jobs that call a method: a run of trials, and its published cutoff."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import sha256
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from isingbench.bench.engine.dependencies import module_digest
from isingbench.bench.engine.jobs import Announce
from isingbench.bench.engine.shipping import PickledPlugin, open_parcel
from isingbench.datasets.draws import Source
from isingbench.datasets.model import IsingModel
from isingbench.methods.contract import ContractError, Method, Question
from isingbench.methods.edge_sets import EdgeSets
from isingbench.methods.reductions import detect, graph_of

# A trial's score, the changed edges that it names, and how many edges it has wrong; -1 where it names none.
OUTCOME = np.dtype([("score", "<f8"), ("found", "<i4"), ("wrong", "<i4")])
Outcomes = NDArray[np.void]

_JOB_SECONDS = 0.25  # a job hands back what it has after this long, so that work spreads and is saved
_BATCH_SECONDS = 0.004  # batches grow only while they are this quick, so a slow call is timed on its own


def harness_digest() -> str:
    return module_digest(__name__)


def result_key(*inputs: object) -> str:
    """The store's key for a result: its inputs, and the code that samples and scores."""
    return sha256(repr((harness_digest(), *inputs)).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Stream:
    """One method on an endless, numbered series of trials."""

    parcel: PickledPlugin
    source: Source
    label: str
    role: str

    @cached_property
    def key(self) -> str:
        source = self.source
        models = source.model.fingerprint, source.model.names, source.truth.fingerprint
        return result_key(self.parcel.digest, *models, source.n, source.n_first, source.key)

    @property
    def description(self) -> dict[str, object]:
        source = self.source
        method = {"method": self.label, "code": self.parcel.digest}
        models = {"model": source.model.fingerprint, "truth": source.truth.fingerprint}
        return {**method, **models, "role": self.role, "n": source.n, "n_first": source.n_first}


@dataclass(frozen=True)
class TrialsJob:
    stream: Stream
    trials: range
    singly: bool = False  # to find which trial of a batch fails

    def run(self, announce: Announce) -> Outcomes:
        """The outcomes of the first of `trials`: at least one, and all of them if `singly`."""
        method, source = open_parcel(self.stream.parcel), _remembered(self.stream.source)
        largest = 1 if self.singly else source.batch_size
        parts: list[Outcomes] = []
        done, size, started = 0, 1, perf_counter()
        while done < len(self.trials) and (self.singly or not done or perf_counter() - started < _JOB_SECONDS):
            announce(batch := self.trials[done : done + size])
            before = perf_counter()
            parts.append(score_trials(method, source, batch))
            done += len(batch)
            if perf_counter() - before < _BATCH_SECONDS:
                size = min(2 * size, largest)
        return np.concatenate(parts)


def score_trials(method: Method, source: Source, trials: range) -> Outcomes:
    scores, edges = detect(method, *source.draw(trials))
    outcomes = np.empty(len(trials), OUTCOME)
    outcomes["score"] = scores
    outcomes["found"] = outcomes["wrong"] = -1 if edges is None else edges.counts()
    if edges is not None and len((change := _true_change(source)).codes):
        outcomes["wrong"] = (edges ^ change.repeated(len(trials))).counts()
    return outcomes


@lru_cache(maxsize=8)
def _true_change(source: Source) -> EdgeSets:
    return graph_of(source.model) ^ graph_of(source.truth)


def _remembered(source: Source) -> Source:
    """The same source, on models whose samplers this process may already have set up."""
    return Source(_first_seen(source.model), _first_seen(source.truth), source.n, source.n_first, source.key)


@lru_cache(maxsize=32)
def _first_seen(model: IsingModel) -> IsingModel:
    return model


@dataclass(frozen=True)
class CutoffJob:
    parcel: PickledPlugin
    question: Question

    @property
    def key(self) -> str:
        return result_key("cutoff", self.parcel.digest, self.question.model.fingerprint, self.question)

    def run(self, announce: Announce) -> float:
        method = open_parcel(self.parcel)
        assert method.cutoff is not None
        announce(range(1))
        cutoff = float(method.cutoff(self.question, **method.options))
        if math.isnan(cutoff):
            raise ContractError(f"The published cutoff of {method.name} is NaN.")
        return cutoff
