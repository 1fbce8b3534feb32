"""The built-in methods."""

from functools import lru_cache
from typing import Any

from isingbench.datasets._support.plugins import Registry
from isingbench.methods.contract import Method

BUILTINS = (
    "t_p",
    "mixture",
    "divergence",
    "chow_liu",
    "neighbourhood",
    "kliep",
    "sparklie",
    "deviation",
    "nct",
    "pooled_score",
)

METHODS = Registry("method", Method, {name: f"isingbench.methods.builtin.{name}:{name}" for name in BUILTINS})


def find_method(method: str | Method, **options: Any) -> Method:
    found = _builtin(method) if isinstance(method, str) and method in BUILTINS else METHODS.find(method)
    return found.using(**options) if options else found


@lru_cache
def _builtin(name: str) -> Method:
    return METHODS.find(name)
