"""Studies: risk against n, sample complexity, recovery, limits and timing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from isingbench.bench.metrics import METRICS, metric
    from isingbench.bench.run import run_study
    from isingbench.reports.schema import Results

__all__ = ["METRICS", "Results", "metric", "run_study"]

_HOMES = {"METRICS": "bench.metrics", "metric": "bench.metrics", "Results": "reports.schema", "run_study": "bench.run"}


def __getattr__(name: str) -> Any:
    # Imported on first use: `--help` and the workers pass through this package and need none of it.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"isingbench.{_HOMES[name]}"), name)
