"""Which source files a piece of code depends on, so that editing one invalidates its results."""

import ast
import hashlib
import sys
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.util import find_spec, resolve_name
from pathlib import Path


def source_files(name: str) -> dict[str, Path]:
    """The module, and all that it imports from its own package, from isingbench or from the user's files."""
    own = {name.partition(".")[0], "isingbench"}
    files: dict[str, Path] = {}
    pending, seen = [name], set()
    while pending:
        module = pending.pop()
        top = module.partition(".")[0]
        if module in seen or not (top in own or is_local(top)):
            continue
        seen.add(module)
        if (path := _file_of(module)) is not None:
            files[module] = path
            package = module if path.name == "__init__.py" else module.rpartition(".")[0]
            pending += _imports(path.read_bytes(), package) if path.suffix == ".py" else ()
    return files


def digest(files: Iterable[Path]) -> str:
    """Of the contents alone, so that a folder of results can move between machines."""
    return hashlib.sha256(b"".join(sorted(hashlib.sha256(f.read_bytes()).digest() for f in files))).hexdigest()


@cache
def module_digest(name: str) -> str:
    """Of an installed module and what it imports, as they were when first asked."""
    return digest(source_files(name).values())


def is_local(name: str) -> bool:
    """Whether a module is the user's own, and so may be missing on another machine."""
    if name.partition(".")[0] in sys.stdlib_module_names | {"isingbench"}:
        return False
    path = _file_of(name)
    if path is None:  # a folder of modules with no __init__.py
        folders = getattr(sys.modules.get(name), "__path__", [])
        path = next((Path(folder) for folder in folders), None)
    return path is not None and not any(map(_holds_libraries, path.resolve().parents))


@cache
def _holds_libraries(folder: Path) -> bool:
    """Such as site-packages, or a folder of installed packages that a cluster puts on PYTHONPATH."""
    is_searched = any(Path(entry).resolve() == folder for entry in sys.path)
    return folder.name in ("site-packages", "dist-packages") or (is_searched and any(folder.glob("*.dist-info")))


def _file_of(name: str) -> Path | None:
    if name in sys.modules:
        origin = getattr(sys.modules[name], "__file__", None)
    else:
        try:
            origin = getattr(find_spec(name), "origin", None)
        except (ImportError, ValueError):  # `from module import function` also comes through here
            return None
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
