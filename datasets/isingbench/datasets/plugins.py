"""Finding a method or dataset from its name, and checking the options given to it."""

import hashlib
import importlib
import inspect
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, Generic, TypeVar

from isingbench.datasets.errors import InputError, unknown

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
    return {
        each.name: each.default
        for each in parameters
        if each.default is not each.empty and each.name != "rng"
    }


def check_options(name: str, function: Callable[..., Any], given: Iterable[str], supplied: int = 0) -> None:
    """Refuse options that `function` does not take, or lacks. The caller fills `supplied` leading ones."""
    named, required, open_ended = _options_of(function, supplied)
    given = list(given)
    for option in given:
        if option not in named and not open_ended:
            raise unknown(f"option of {name}:", option, named)
    if missing := [option for option in required if option not in given]:
        raise InputError(f"{name} needs a value for {', '.join(missing)}.")


@lru_cache
def _options_of(function: Callable[..., Any], supplied: int) -> tuple[list[str], list[str], bool]:
    parameters = list(inspect.signature(function).parameters.values())[supplied:]
    named = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY) and p.name != "rng"]
    required = [each.name for each in named if each.default is each.empty]
    return [each.name for each in named], required, any(each.kind is each.VAR_KEYWORD for each in parameters)
