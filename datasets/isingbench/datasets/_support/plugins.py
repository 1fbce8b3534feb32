"""Finding a method, dataset, change or metric from its name."""

import importlib
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Generic, TypeVar

from isingbench.datasets._support.errors import InputError, unknown
from isingbench.datasets._support.user_code import forget, load, plugin_files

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

    def split(self, reference: str) -> tuple[str, str]:
        """The file or module, and the name within it."""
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
        source, name = self.split(reference)
        try:
            if source.startswith("isingbench."):
                module = importlib.import_module(source)
            else:
                forget(plugin_files(source, folder)[0])
                module = load(source, folder)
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
