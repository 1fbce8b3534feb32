"""Finding a method, dataset, change or metric from its name."""

import hashlib
import importlib
import pkgutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Generic, TypeVar

from isingbench.datasets._support.errors import InputError, unknown

T = TypeVar("T")


@dataclass(frozen=True)
class Registry(Generic[T]):
    """Built-ins, installed entry points, `module:name` and `file.py:name`, behind one lookup."""

    what: str
    kind: type[T]
    decorator: str  # in words, what makes one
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
            raise InputError(f"{reference!r} is not a {self.what}: decorate the function with {self.decorator}.")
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


def one_a_file(package: str) -> dict[str, str]:
    """The built-ins of a package in which each public module defines the one of its own name."""
    names = (module.name for module in pkgutil.iter_modules(importlib.import_module(package).__path__))
    return {name: f"{package}.{name}:{name}" for name in names if not name.startswith("_")}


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
