"""Studies: risk against n, sample complexity, limits and timing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from isingbench.bench.results import Results
    from isingbench.bench.run import run_study

__all__ = ["Results", "run_study"]

_HOMES = {"Results": "results", "run_study": "run"}


def __getattr__(name: str) -> Any:
    # Imported on first use: `--help` and the workers pass through this package and need none of it.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
