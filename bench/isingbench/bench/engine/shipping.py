"""Sending a method or a metric to a worker that may not share our files."""

import hashlib
import inspect
import pickle
import pkgutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle

from isingbench.bench.engine.dependencies import digest, is_local, module_digest, source_files
from isingbench.bench.metrics import Metric
from isingbench.datasets._support.errors import InputError
from isingbench.datasets._support.plugins import Registry
from isingbench.methods import Method

Plugin = TypeVar("Plugin", Method, Metric)


@dataclass(frozen=True)
class PickledPlugin:
    """A method or a metric in transit. It stays bytes until a guarded process opens it."""

    digest: str  # of its code and options
    payload: bytes = field(repr=False)
    reference: str | None  # how to find its current code again, starting in `folder`
    folder: Path
    search_path: tuple[str, ...]
    builtin: bool


def pickled(
    registry: Registry[Plugin], use: str | Plugin, options: Mapping[str, Any], folder: Path
) -> tuple[Plugin, PickledPlugin]:
    already_imported = set(sys.modules)
    plugin = registry.find(use, folder)
    reference = use if isinstance(use, str) else None
    homes = [registry.module_name(reference, folder)] if reference else _homes(plugin)
    files = {name: path for home in homes for name, path in source_files(home).items()}
    local = [name for name in files if is_local(name) and name != "__main__"]
    if reference and already_imported.intersection(local):
        for name in local:  # they may have been edited since, and the digest is of today's files
            sys.modules.pop(name, None)
        plugin = registry.find(use, folder)
    plugin = plugin.using(**options)

    # An installed function travels as its name, which lets the worker use its compiled kernels.
    origin = getattr(plugin.function, "__module__", None) or "__main__"
    installed = origin != "__main__" and not is_local(origin) and _is_exported(plugin, origin)
    settings = sorted(plugin.options.items())
    payload = _by_value((f"{origin}:{plugin.name}" if installed else replace(plugin), settings), local, plugin.name)

    if installed:
        identity = [module_digest(origin).encode(), payload]
    elif reference:  # a name stands for what its files say
        identity = [digest(files.values()).encode(), reference.rpartition(":")[2].encode(), cloudpickle.dumps(settings)]
    else:  # an object stands for what it holds now
        identity = [digest(files[name] for name in files if not is_local(name)).encode(), payload]
    key = hashlib.sha256(b"|".join(identity)).hexdigest()
    builtin = installed and origin.startswith("isingbench.")
    return plugin, PickledPlugin(key, payload, reference, folder.resolve(), () if builtin else tuple(sys.path), builtin)


def _homes(plugin: Method | Metric) -> list[str]:
    """The modules that an object's code comes from. A notebook has no file, so its imports are read off its names."""
    own = getattr(plugin.function, "__module__", None) or "__main__"
    names = vars(sys.modules["__main__"]).values() if own == "__main__" else ()
    modules = (inspect.getmodule(each) for each in names if callable(each) or inspect.ismodule(each))
    imported = {module.__name__ for module in modules if module}
    return [own, *sorted(filter(is_local, imported - {own}))]


def _is_exported(plugin: Method | Metric, module: str) -> bool:
    exported = getattr(sys.modules.get(module), plugin.name, None)
    return isinstance(exported, Method | Metric) and vars(replace(exported, options=plugin.options)) == vars(
        replace(plugin)
    )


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
def unpickled(sent: PickledPlugin) -> Any:
    sys.path += [folder for folder in sent.search_path if folder not in sys.path]
    plugin, options = pickle.loads(sent.payload)
    return (pkgutil.resolve_name(plugin) if isinstance(plugin, str) else plugin).using(**dict(options))
