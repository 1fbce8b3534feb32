"""Finding a method or dataset from its name, and checking the options given to it."""

import hashlib
import importlib
import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import entry_points
from numbers import Real
from pathlib import Path
from types import ModuleType
from typing import Any, Generic, Literal, TypeVar, get_args, get_origin

import numpy as np

from isingbench.datasets._support.errors import InputError, unknown

T = TypeVar("T")


@dataclass(frozen=True)
class Registry(Generic[T]):
    """Built-ins, installed entry points, `module:name` and `file.py:name`, behind one lookup."""

    what: str
    kind: type[T]
    builtins: Mapping[str, str]  # name -> "module:name", so that only what is used gets imported

    def references(self) -> dict[str, str]:
        """Every name that needs no path, and where it lives."""
        installed = {entry.name: entry.value for entry in entry_points(group=f"isingbench.{self.what}s")}
        return {**installed, **self.builtins}

    def names(self) -> list[str]:
        return [*self.builtins, *sorted(self.references().keys() - self.builtins.keys())]

    def find(self, reference: str | T, folder: Path | None = None) -> T:
        """What `reference` names. A relative `file.py` is looked for in `folder`."""
        found = self._load(reference, folder or Path()) if isinstance(reference, str) else reference
        if not isinstance(found, self.kind):
            raise InputError(
                f"{reference!r} is not a {self.what}: decorate the function with one of the decorators "
                f"in isingbench.{self.what}s."
            )
        return found

    def module_name(self, reference: str, folder: Path) -> str:
        """The module that `find` takes `reference` from."""
        source = self._split(reference)[0]
        return _file_module_name(folder / source) if source.endswith(".py") else source

    def _split(self, reference: str) -> tuple[str, str]:
        if reference.endswith(".py"):
            raise InputError(f"Name the {self.what} inside the file too, as in {reference}:name.")
        if ":" not in reference:
            known = self.builtins if reference in self.builtins else self.references()
            if reference not in known:
                raise unknown(self.what, reference, known)
            reference = known[reference]
        source, _, name = reference.rpartition(":")
        return source, name

    def _load(self, reference: str, folder: Path) -> object:
        source, name = self._split(reference)
        if not source.startswith("isingbench."):
            _search_also(folder)
        try:
            module = _run_file(folder / source) if source.endswith(".py") else importlib.import_module(source)
        except (Exception, SystemExit) as error:
            raise InputError(f"Cannot load {source}: {type(error).__name__}: {error}") from error
        if not hasattr(module, name):
            offered = [key for key, value in vars(module).items() if isinstance(value, self.kind)]
            raise unknown(f"{self.what} in {source}:", name, offered)
        return getattr(module, name)


def _search_also(folder: Path) -> None:
    if str(folder.resolve()) not in sys.path:
        sys.path.append(str(folder.resolve()))


def _file_module_name(path: Path) -> str:
    return "isingbench_plugin_" + hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]


def _run_file(path: Path) -> ModuleType:
    path = path.resolve()
    module = ModuleType(_file_module_name(path))
    module.__file__ = str(path)
    # Compiled from source: cached bytecode misses a same-size edit made within one second.
    code = compile(path.read_bytes(), path, "exec")
    sys.modules[module.__name__] = module
    _search_also(path.parent)  # a plugin may import the files beside it
    exec(code, vars(module))
    return module


def name_of(function: Callable[..., Any]) -> str:
    return getattr(function, "__name__", type(function).__name__)


def summary_of(function: Callable[..., Any]) -> str:
    return (function.__doc__ or "").strip().partition("\n")[0]


def defaults_of(function: Callable[..., Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters.values()
    return {each.name: each.default for each in parameters if each.default is not each.empty and each.name != "rng"}


def check_options(name: str, function: Callable[..., Any], given: Mapping[str, Any], supplied: int = 0) -> None:
    """Refuse options that `function` does not take, lacks, or whose annotation rules their value out.

    The caller fills its `supplied` leading parameters.
    """
    named, open_ended = _options_of(function, supplied)
    for option, value in given.items():
        if option not in named:
            if open_ended:
                continue
            raise unknown(f"option of {name}:", option, named)
        kind = named[option].annotation
        if kind is bool and not isinstance(value, bool | np.bool_):
            raise InputError(f"{option} of {name} must be true or false, not {value!r}.")
        if kind is float and not isinstance(value, Real):
            raise InputError(f"{option} of {name} must be a number, not {value!r}.")
        if get_origin(kind) is Literal and value not in get_args(kind):
            raise unknown(f"{option} of {name}:", str(value), map(str, get_args(kind)))
    if missing := [key for key, each in named.items() if each.default is each.empty and key not in given]:
        raise InputError(f"{name} needs a value for {', '.join(missing)}.")


@lru_cache
def _options_of(function: Callable[..., Any], supplied: int) -> tuple[dict[str, inspect.Parameter], bool]:
    parameters = list(inspect.signature(function).parameters.values())
    positional = [each for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    if len(positional) < supplied and all(each.kind is not each.VAR_POSITIONAL for each in parameters):
        raise InputError(f"{name_of(function)} must take {supplied} argument(s), as its decorator says.")
    keywords = [each for each in parameters if each.kind is each.KEYWORD_ONLY]
    named = {each.name: each for each in (*positional[supplied:], *keywords) if each.name != "rng"}
    return named, any(each.kind is each.VAR_KEYWORD for each in parameters)
