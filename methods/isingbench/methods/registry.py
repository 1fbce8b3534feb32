"""The built-in methods."""

from functools import lru_cache
from typing import Any

from isingbench.datasets._support.plugins import Registry, one_a_file
from isingbench.methods.contract import Method

METHODS = Registry(
    "method", Method, "one of the decorators in isingbench.methods", one_a_file("isingbench.methods.builtin")
)


def find_method(method: str | Method, **options: Any) -> Method:
    found = _builtin(method) if isinstance(method, str) and method in METHODS.builtins else METHODS.find(method)
    return found.using(**options) if options else found


@lru_cache
def _builtin(name: str) -> Method:
    return METHODS.find(name)
