"""The built-in methods."""

from functools import lru_cache
from typing import Any

from isingbench.datasets._support.plugins import Registry, one_a_file
from isingbench.methods.contract import Method

METHODS = Registry(
    "method", Method, "one of the decorators in isingbench.methods", one_a_file("isingbench.methods.builtin")
)


def find_method(method: str | Method, /, **options: Any) -> Method:
    if isinstance(method, str) and method in METHODS.builtins and all(map(_is_plain, options.values())):
        return _builtin(method, **options)
    found = METHODS.find(method)
    return found.using(**options) if options else found


def _is_plain(value: object) -> bool:
    return type(value) in (bool, int, float, str)


@lru_cache(typed=True)  # finding a method and checking its options would cost a tenth of a small Chow-Liu call
def _builtin(name: str, /, **options: Any) -> Method:
    return METHODS.find(name).using(**options)
