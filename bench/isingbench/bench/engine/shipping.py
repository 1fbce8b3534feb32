"""Sending a method to a worker that may not share our files."""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import cloudpickle

from isingbench.bench.engine.dependencies import digest, is_local, module_digest, source_files
from isingbench.datasets._support.errors import InputError
from isingbench.methods import METHODS, Method


@dataclass(frozen=True)
class PickledPlugin:
    """A method in transit. It stays bytes until a guarded process opens it."""

    digest: str  # of its code and options
    payload: bytes = field(repr=False)
    reference: str | None  # how to find its current code again, starting in `folder`
    folder: Path
    search_path: tuple[str, ...]
    builtin: bool


def pack_method(use: str | Method, options: Mapping[str, Any], folder: Path) -> tuple[Method, PickledPlugin]:
    already_imported = set(sys.modules)
    method = METHODS.find(use, folder)
    reference = use if isinstance(use, str) else None
    homes = [METHODS.module_name(reference, folder)] if reference else _homes(method)
    files = {name: path for home in homes for name, path in source_files(home).items()}
    local = [name for name in files if is_local(name) and name != "__main__"]
    if reference and already_imported.intersection(local):
        for name in local:  # they may have been edited since, and the digest is of today's files
            sys.modules.pop(name, None)
        method = METHODS.find(use, folder)
    method = method.using(**options)

    # An installed function travels as its name, which lets the worker use its compiled kernels.
    origin = getattr(method.function, "__module__", None) or "__main__"
    installed = origin != "__main__" and not is_local(origin) and _is_exported(method, origin)
    settings = sorted(method.options.items())
    payload = _by_value((f"{origin}:{method.name}" if installed else replace(method), settings), local, method.name)

    if installed:
        identity = [module_digest(origin).encode(), payload]
    elif reference:  # a name stands for what its files say
        identity = [digest(files.values()).encode(), reference.rpartition(":")[2].encode(), cloudpickle.dumps(settings)]
    else:  # an object stands for what it holds now
        identity = [digest(files[name] for name in files if not is_local(name)).encode(), payload]
    key = hashlib.sha256(b"|".join(identity)).hexdigest()
    builtin = installed and origin.startswith("isingbench.")
    return method, PickledPlugin(key, payload, reference, folder.resolve(), () if builtin else tuple(sys.path), builtin)


def _homes(method: Method) -> list[str]:
    """The modules that an object's code comes from. A notebook has no file, so its imports are read off its names."""
    own = getattr(method.function, "__module__", None) or "__main__"
    names = vars(sys.modules["__main__"]).values() if own == "__main__" else ()
    modules = (inspect.getmodule(each) for each in names if callable(each) or inspect.ismodule(each))
    imported = {module.__name__ for module in modules if module}
    return [own, *sorted(filter(is_local, imported - {own}))]


def _is_exported(method: Method, module: str) -> bool:
    exported = getattr(sys.modules.get(module), method.name, None)
    return isinstance(exported, Method) and vars(replace(exported, options=method.options)) == vars(replace(method))


def _by_value(contents: object, modules: list[str], name: str) -> bytes:
    loaded = [sys.modules[each] for each in modules if each in sys.modules]
    for module in loaded:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(contents))
    except Exception as error:
        raise InputError(f"{name} cannot be sent to a worker: {error}. Create that inside the function.") from error
    finally:
        for module in loaded:
            cloudpickle.unregister_pickle_by_value(module)


@lru_cache(maxsize=32)
def open_parcel(parcel: PickledPlugin) -> Method:
    sys.path += [folder for folder in parcel.search_path if folder not in sys.path]
    method, options = pickle.loads(parcel.payload)
    return METHODS.find(method).using(**dict(options))
