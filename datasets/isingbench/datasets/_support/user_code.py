"""A plugin's own source files: finding them, and loading them as they are now."""

import ast
import hashlib
import importlib
import pkgutil
import sys
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.machinery import EXTENSION_SUFFIXES, ExtensionFileLoader, FileFinder, PathFinder, SourceFileLoader
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

_FILE_MODULE = "isingbench_plugin_"


def load(source: str, folder: Path) -> ModuleType:
    """Run `file.py` or import `module`, starting in `folder`."""
    path = (folder / source).resolve()
    put_first(path.parent if source.endswith(".py") else folder.resolve())
    if not source.endswith(".py"):
        return importlib.import_module(source)
    module = ModuleType(_FILE_MODULE + hashlib.sha256(bytes(path)).hexdigest()[:12])
    module.__file__ = str(path)
    code = compile(path.read_bytes(), path, "exec")
    sys.modules[module.__name__] = module
    exec(code, vars(module))
    return module


def forget(files: dict[str, Path]) -> None:
    """Have the user's modules run again when next imported, since they or what they read may have been edited."""
    for name, path in files.items():
        if path.suffix == ".py" and is_local(name) and name != "__main__":
            sys.modules.pop(name, None)
            folder = str(path.parents[path.name == "__init__.py"])
            loaders = (ExtensionFileLoader, EXTENSION_SUFFIXES), (_FromSource, [".py"])
            sys.path_importer_cache[folder] = FileFinder(folder, *loaders)


class _FromSource(SourceFileLoader):
    """Cached bytecode misses an edit of the same size within one second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def at_home(function: Any) -> None:
    """Before calling a file's function, let it import the files beside it, and not another plugin's."""
    names = getattr(function, "__globals__", {})
    if names.get("__name__", "").startswith(_FILE_MODULE) and "__file__" in names:
        put_first(Path(names["__file__"]).parent)


def put_first(folder: Path) -> None:
    """Make the folder's modules importable: before those of the user's other folders, and after the libraries."""
    if _first == [folder] and str(folder) in sys.path:
        return
    _first[:] = [folder]
    names = _modules_in(str(folder)) - sys.stdlib_module_names
    sys.path[:] = [entry for entry in sys.path if entry != str(folder) or _holds_libraries(folder)]
    rivals = (
        at
        for at, entry in enumerate(sys.path)
        if not _holds_libraries(place := Path(entry).resolve()) and place != folder and names & _modules_in(entry)
    )
    sys.path.insert(next(rivals, len(sys.path)), str(folder))
    for name, module in list(sys.modules.items()):
        if (top := name.partition(".")[0]) in names and top != "__main__" and is_local(name):
            own = Path(getattr(module, "__file__", None) or "").resolve()
            if own != folder / f"{top}.py" and not own.is_relative_to(folder / top):
                del sys.modules[name]


_first: list[Path] = []


def _modules_in(folder: str) -> set[str]:
    return {module.name for module in pkgutil.iter_modules([folder or "."])}


def plugin_files(source: str, folder: Path) -> tuple[dict[str, Path], set[str]]:
    """As `imported_files`, for `file.py` or `module`. The file itself has the name ""."""
    path = (folder / source).resolve()
    put_first(path.parent if source.endswith(".py") else folder.resolve())
    importlib.invalidate_caches()
    if not source.endswith(".py"):
        return imported_files([source], source.partition(".")[0])
    files, ours = imported_files(_imports(path.read_bytes(), ""))
    return {"": path, **files}, ours


def imported_files(names: Iterable[str], package: str = "") -> tuple[dict[str, Path], set[str]]:
    """The files that these imports run, of `package` or of the user's own. Also isingbench's modules among them."""
    files: dict[str, Path] = {}
    pending, seen = list(names), set()
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        if (top := name.partition(".")[0]) != "isingbench" and (top == package or is_local(top)):
            pending.append(parent := name.rpartition(".")[0] or top)
            if (path := _file_of(name)) is not None:
                files[name] = path
                inside = name if path.name == "__init__.py" else parent * (parent != name)
                pending += _imports(path.read_bytes(), inside) if path.suffix == ".py" else ()
    return files, {name for name in seen if name.startswith("isingbench.")}


def is_local(name: str) -> bool:
    """Whether a module is the user's own, and so may be missing on another machine."""
    if not name or name.partition(".")[0] in sys.stdlib_module_names | {"isingbench"}:
        return False
    places = [path] if (path := _file_of(name)) else [Path(folder) for folder in _folders_of(name)[:1]]
    return bool(places) and not any(map(_holds_libraries, places[0].resolve().parents))


@cache
def _holds_libraries(folder: Path) -> bool:
    """Such as site-packages, or a folder of installed packages that a cluster puts on PYTHONPATH."""
    is_searched = any(Path(entry).resolve() == folder for entry in sys.path)
    return folder.name in ("site-packages", "dist-packages") or (is_searched and any(folder.glob("*.dist-info")))


def _spec(name: str) -> Any:
    """Without importing the module's parents, as `find_spec` would."""
    parent = name.rpartition(".")[0]
    try:
        return PathFinder.find_spec(name, _folders_of(parent)) if parent else find_spec(name)
    except (ImportError, ValueError, KeyError, AttributeError):  # `from module import function` comes through here too
        return None


def _folders_of(name: str) -> list[str]:
    return list(getattr(_spec(name), "submodule_search_locations", None) or ())


def _file_of(name: str) -> Path | None:
    origin = (
        getattr(sys.modules[name], "__file__", None) if name in sys.modules else getattr(_spec(name), "origin", None)
    )
    return Path(origin) if origin and Path(origin).is_file() else None


@lru_cache(maxsize=256)
def _imports(source: bytes, package: str) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [module, *(f"{module}.{alias.name}" for alias in node.names)]
    return names
