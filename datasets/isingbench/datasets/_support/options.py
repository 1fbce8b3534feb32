"""The options of a plugin: what its signature says about them, and checking the values given."""

import inspect
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np

from isingbench.datasets._support.errors import InputError, unknown

_SCALARS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", NoneType: ""}


def name_of(function: Callable[..., Any]) -> str:
    return getattr(function, "__name__", type(function).__name__)


def summary_of(function: Callable[..., Any]) -> str:
    return (function.__doc__ or "").strip().partition("\n")[0]


@dataclass(frozen=True)
class Options:
    """The parameters of a function that a user may set."""

    owner: str
    named: Mapping[str, inspect.Parameter]
    open_ended: bool  # it takes **keywords
    supplied: tuple[str, ...]  # the parameters that the harness fills in by name

    def __contains__(self, option: str) -> bool:
        return option in self.named or self.open_ended

    @property
    def defaults(self) -> dict[str, Any]:
        return {name: each.default for name, each in self.named.items() if each.default is not each.empty}

    def takes_one_value(self, option: str) -> bool:
        """Whether the option's annotation, or else its default, shows that it is no list."""
        if (parameter := self.named.get(option)) is None:
            return False
        if parameter.annotation is parameter.empty:
            return isinstance(parameter.default, bool | int | float | str)
        return _is_scalar(parameter.annotation)

    def check(self, given: Mapping[str, Any]) -> None:
        """Refuse options that are unknown, lacking, or ruled out by their annotation."""
        for option, value in given.items():
            if option not in self:
                raise unknown(f"option of {self.owner}:", option, self.named)
            parameter = self.named.get(option)
            if parameter and value is not parameter.default and _is_scalar(parameter.annotation):
                self._check_value(option, value, parameter.annotation)
        if missing := [key for key, each in self.named.items() if each.default is each.empty and key not in given]:
            raise InputError(f"{self.owner} needs a value for {', '.join(missing)}.")

    def _check_value(self, option: str, value: Any, annotation: Any) -> None:
        try:
            _adapter(annotation).validate_python(value.item() if isinstance(value, np.generic) else value, strict=True)
        except ValueError:
            if get_origin(annotation) is Literal:
                raise unknown(f"{option} of {self.owner}:", str(value), map(str, get_args(annotation))) from None
            kinds = (_SCALARS.get(kind) or " or ".join(map(repr, get_args(kind))) for kind in _members(annotation))
            raise InputError(
                f"{option} of {self.owner} must be {' or '.join(filter(None, kinds))}, not {value!r}."
            ) from None


@lru_cache
def options_of(function: Callable[..., Any], leading: int, supplied: Collection[str]) -> Options:
    """The harness fills the `leading` parameters by position, and any named in `supplied` by name."""
    signature = inspect.signature(function)
    with suppress(NameError):  # annotations are text under `from __future__ import annotations`
        signature = inspect.signature(function, eval_str=True)
    parameters = list(signature.parameters.values())
    positional = [each for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    if len(positional) < leading and all(each.kind is not each.VAR_POSITIONAL for each in parameters):
        raise InputError(f"{name_of(function)} must take {leading} argument(s), as its decorator says.")
    rest = {each.name: each for each in (*positional[leading:], *(p for p in parameters if p.kind is p.KEYWORD_ONLY))}
    named = {name: each for name, each in rest.items() if name not in supplied}
    open_ended = any(each.kind is each.VAR_KEYWORD for each in parameters)
    return Options(name_of(function), named, open_ended, tuple(name for name in rest if name in supplied))


def _members(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _is_scalar(annotation: Any) -> bool:
    return all(kind in list(_SCALARS) or get_origin(kind) is Literal for kind in _members(annotation))


@cache
def _adapter(annotation: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(annotation)
