"""What a metric is. Each other file here holds the metric of its own name, and is registered by being here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, overload

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.options import Options, name_of, options_of
from isingbench.datasets._support.plugins import Registry, one_a_file
from isingbench.datasets.instance import Instance
from isingbench.methods.findings import ContractError, Findings, describe


@dataclass(frozen=True, eq=False)
class Metric:
    """A function marked by `metric`, with its options. Calling it calls the function."""

    function: Callable[..., Any]
    batched: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return name_of(self.function)

    @property
    def signature(self) -> Options:
        return options_of(self.function, 2, ())

    def __call__(self, findings: Findings, instance: Instance) -> Any:
        try:
            return self.function(findings, instance, **self.options)
        except Exception as error:  # or the method would take the blame
            raise ContractError(f"The metric {self.name} raised {type(error).__name__}: {error}") from error

    def using(self, **options: Any) -> "Metric":
        """The same metric with these options set."""
        self.signature.check(options := {**self.options, **options})
        return replace(self, options=options)

    def columns(self, findings: Findings, instance: Instance) -> dict[str, Floats]:
        """One value a trial of a batch in each column; NaN where the trial has none."""
        trials = len(findings.score)
        if self.batched:
            columns = self._named(self(findings, instance))
        else:
            rows = [self._named(self(findings.trial(at), instance)) for at in range(trials)]
            columns = {name: [row.get(name) for row in rows] for name in {name: 0 for row in rows for name in row}}
        return {name: self._numbers(name, values, trials) for name, values in columns.items()}

    def _named(self, answer: Any) -> Mapping[str, Any]:
        return answer if isinstance(answer, Mapping) else {} if answer is None else {self.name: answer}

    def _numbers(self, name: object, given: Any, trials: int) -> Floats:
        try:
            values = np.asarray(given, np.float64)
        except (TypeError, ValueError):
            values = np.empty(0)
        if not isinstance(name, str) or values.shape != (trials,) or np.isinf(values).any():
            raise ContractError(
                f"The metric {self.name} must give each trial one finite number, or None, under a name. "
                f"Under {name!r} it gave {describe(given[0] if isinstance(given, list) else given)}."
            )
        return values


@overload
def metric(function: Callable[..., Any], /) -> Metric: ...
@overload
def metric(*, batched: bool) -> Callable[[Callable[..., Any]], Metric]: ...
def metric(function: Any = None, /, *, batched: bool = False) -> Any:
    """Mark a function of one trial's `Findings` and its `Instance` as a metric.

    Parameters
    ----------
    function : callable
        Returns a number, or a mapping from column names to numbers. None leaves the trial out of that column's mean.
        Further parameters are options.
    batched : bool
        The function takes the findings of many trials, and returns an array for each column.

    Examples
    --------
    >>> @metric
    ... def pairs_named(findings, instance):
    ...     return len(findings.edges)
    """
    return (lambda function: Metric(function, batched)) if function is None else Metric(function, batched)


METRICS = Registry("metric", Metric, "isingbench.bench.metric", one_a_file(__name__))
