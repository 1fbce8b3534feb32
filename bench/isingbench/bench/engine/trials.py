"""The jobs that call a method: a run of trials, and its published cutoff."""

import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from hashlib import sha256
from time import perf_counter

from isingbench.bench.engine.jobs import Announce
from isingbench.bench.engine.outcomes import Columns, Records, as_records, joined, run_trials
from isingbench.bench.engine.shipping import PickledPlugin, unpickled
from isingbench.datasets._support.own_code import result_digest
from isingbench.datasets.draws import Draws
from isingbench.datasets.model import IsingModel, per_model
from isingbench.methods.assessment import Calibration
from isingbench.methods.contract import Method, Question
from isingbench.methods.findings import ContractError

_JOB_SECONDS = 0.25  # a job hands back what it has after this long, so that work spreads and is saved
_BATCH_SECONDS = 0.004  # batches grow only while they are this quick, so a slow call is timed on its own


def result_key(*inputs: object) -> str:
    """The store's key for a result: its inputs, and the code that samples and scores."""
    return sha256(repr((result_digest("isingbench.bench.engine.outcomes"), *inputs)).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Stream:
    """One method on an endless, numbered series of trials."""

    method: PickledPlugin
    draws: Draws
    label: str
    role: str
    calibration: Calibration | None = None
    metrics: tuple[PickledPlugin, ...] = ()

    @cached_property
    def key(self) -> str:
        draws, code = self.draws, [plugin.digest for plugin in (self.method, *self.metrics)]
        models = draws.model.fingerprint, draws.model.names, draws.truth.fingerprint
        return result_key(code, *models, draws.n, draws.n_first, draws.key, draws.paired, self.calibration)

    @property
    def plugins(self) -> tuple[str, ...]:
        """The digests of its method and metrics that are not built in."""
        return tuple(each.digest for each in (self.method, *self.metrics) if not each.builtin)

    @property
    def description(self) -> dict[str, object]:
        draws = self.draws
        method = {"method": self.label, "code": self.method.digest}
        models = {"model": draws.model.fingerprint, "truth": draws.truth.fingerprint}
        sizes = {"n": draws.n, "n_first": draws.n_first, "paired": draws.paired}
        return {
            **method,
            **models,
            "role": self.role,
            **sizes,
            **(asdict(self.calibration) if self.calibration else {}),
        }


@dataclass(frozen=True)
class TrialsJob:
    stream: Stream
    trials: range
    singly: bool = False  # to find which trial of a batch fails

    def run(self, announce: Announce) -> Records:
        """The outcomes of the first of `trials`: at least one, and all of them if `singly`."""
        stream = self.stream
        method, draws = prepared(stream)
        metrics = [unpickled(metric) for metric in stream.metrics]
        largest = 1 if self.singly or "rng" in method.signature.supplied else draws.batch_size
        parts: list[Columns] = []
        done, size, started = 0, 1, perf_counter()
        while done < len(self.trials) and (self.singly or not done or perf_counter() - started < _JOB_SECONDS):
            announce(batch := self.trials[done : done + size])
            before = perf_counter()
            parts.append(run_trials(method, draws, batch, stream.calibration, metrics, partial(announce, batch)))
            done += len(batch)
            if perf_counter() - before < _BATCH_SECONDS:
                size = min(2 * size, largest)
        return as_records(joined(parts))


def prepared(stream: Stream) -> tuple[Method, Draws]:
    """The method and the draws, with the method's set-up done, so that it counts against no time limit."""
    method: Method = unpickled(stream.method)
    draws = replace(stream.draws, model=_first_seen(stream.draws.model), truth=_first_seen(stream.draws.truth))
    method.prepare(draws.model)
    return method, draws


@per_model(32)
def _first_seen(model: IsingModel) -> IsingModel:
    """An equal model whose samplers this process may already have set up."""
    return model


@dataclass(frozen=True)
class CutoffJob:
    method: PickledPlugin
    question: Question

    @property
    def key(self) -> str:
        return result_key("cutoff", self.method.digest, self.question.model.fingerprint, self.question)

    def run(self, announce: Announce) -> float:
        method = unpickled(self.method)
        if not self.method.builtin:  # ours may first simulate P's moments, which is set-up
            announce(range(1))
        cutoff = float(method.cutoff(self.question, **method.options))
        if math.isnan(cutoff):
            raise ContractError(f"The published cutoff of {method.name} is NaN.")
        return cutoff
