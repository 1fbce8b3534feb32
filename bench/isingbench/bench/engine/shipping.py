"""Sending a method or a metric to a worker that may not share our files."""

import functools
import hashlib
import inspect
import io
import pickle
import pkgutil
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle

from isingbench.bench.metrics import Metric
from isingbench.datasets._support.errors import InputError
from isingbench.datasets._support.own_code import digest_of, result_digest
from isingbench.datasets._support.plugins import Registry
from isingbench.datasets._support.user_code import at_home, imported_files, is_local, load, plugin_files
from isingbench.methods import Method

Plugin = TypeVar("Plugin", Method, Metric)


@dataclass(frozen=True)
class PickledPlugin:
    """A method or a metric in transit. It stays bytes until a guarded process opens it."""

    digest: str  # of its code and options
    payload: bytes = field(repr=False)  # the plugin by value, for a worker that lacks its files
    reference: str | None  # `source:name`: where to find its current code, starting in `folder`
    folder: Path
    search_path: tuple[str, ...]
    builtin: bool
    options: bytes = field(default=b"", repr=False)
    code: str = ""  # the digest of the files behind `reference`


def pickled(
    registry: Registry[Plugin], use: str | Plugin, options: Mapping[str, Any], folder: Path
) -> tuple[Plugin, PickledPlugin]:
    plugin = registry.find(use, folder).using(**options)
    source, name = registry.split(use) if isinstance(use, str) else _installed_as(plugin)
    settings, builtin = sorted(plugin.options.items()), source.startswith("isingbench.")
    if builtin:
        files, ours = dict[str, Path](), {source}
    else:
        files, ours = plugin_files(source, folder) if source else imported_files(*_homes(plugin))
    local = [module for module in files if is_local(module) and module != "__main__"]
    payload, sent_options = b"", _by_value(settings, local, plugin.name)
    if not source:  # an object stands for what it holds now
        payload = _by_value(replace(plugin), local, plugin.name)
        files = {module: path for module, path in files.items() if not is_local(module)}
    elif source.endswith(".py") or is_local(source):  # a name stands for what its files say
        with suppress(InputError):  # then it runs only where those files are
            own = [module for module in _homes(plugin)[0] if is_local(module)]
            payload = _by_value(replace(plugin), local + own, plugin.name)
    code = _digest(files)
    identity = code, result_digest(*sorted(ours)), "" if source.endswith(".py") else source, name
    digest = hashlib.sha256(repr(identity).encode() + sent_options + payload * (not source)).hexdigest()
    reference, search_path = f"{source}:{name}" if source else None, () if builtin else tuple(sys.path)
    return plugin, PickledPlugin(digest, payload, reference, folder.resolve(), search_path, builtin, sent_options, code)


def _digest(files: Mapping[str, Path]) -> str:
    return digest_of({module: path.read_bytes() for module, path in files.items()})


def _installed_as(plugin: Method | Metric) -> tuple[str, str]:
    """An installed function travels as its name, which lets the worker use its compiled kernels."""
    module = getattr(plugin.function, "__module__", None) or "__main__"
    exported = getattr(sys.modules.get(module), plugin.name, None)
    if module == "__main__" or is_local(module) or not isinstance(exported, Method | Metric):
        return "", ""
    return (
        (module, plugin.name) if vars(replace(exported, options=plugin.options)) == vars(replace(plugin)) else ("", "")
    )


def _homes(plugin: Method | Metric) -> tuple[list[str], str]:
    """The modules that an object's code comes from, and its package. A notebook's are read off its names."""
    own = getattr(plugin.function, "__module__", None) or "__main__"
    names = vars(sys.modules["__main__"]).values() if own == "__main__" else ()
    modules = (inspect.getmodule(each) for each in names if callable(each) or inspect.ismodule(each))
    imported = {module.__name__ for module in modules if module}
    return [own, *sorted(filter(is_local, imported - {own}))], own.partition(".")[0]


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        """A function under `functools.cache` would travel as its name, which the worker may not know."""
        if isinstance(value, functools._lru_cache_wrapper) and (
            value.__module__ == "__main__" or is_local(value.__module__)
        ):
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _by_value(contents: object, modules: Iterable[str], name: str) -> bytes:
    loaded = [sys.modules[each] for each in {*modules} if each in sys.modules]
    for module in loaded:
        cloudpickle.register_pickle_by_value(module)
    try:
        _Pickler(buffer := io.BytesIO()).dump(contents)
    except Exception as error:
        raise InputError(f"{name} cannot be sent to a worker: {error}. Create that inside the function.") from error
    finally:
        for module in loaded:
            cloudpickle.unregister_pickle_by_value(module)
    return buffer.getvalue()


def unpickled(sent: PickledPlugin) -> Any:
    """The plugin, ready to call."""
    plugin = _opened(sent)
    at_home(plugin.function)
    return plugin


@functools.lru_cache(maxsize=32)
def _opened(sent: PickledPlugin) -> Any:
    sys.path += [folder for folder in sent.search_path if folder not in sys.path]
    source, _, name = (sent.reference or "").rpartition(":")
    if sent.builtin:
        plugin = pkgutil.resolve_name(f"{source}:{name}")
    elif source and (module := _module(source, sent.folder, sent.code)):
        plugin = getattr(module, name)
    elif sent.payload:
        plugin = pickle.loads(sent.payload)
    else:
        raise InputError(f"This worker lacks {source}, or has another version of it. Install the same one everywhere.")
    return plugin.using(**dict(pickle.loads(sent.options)))


@functools.cache
def _module(source: str, folder: Path, code: str) -> Any:
    """The plugin's module, if this machine has the very code that its results are keyed by."""
    try:
        is_same = _digest(plugin_files(source, folder)[0]) == code
    except (OSError, SyntaxError):
        return None
    return load(source, folder) if is_same else None
