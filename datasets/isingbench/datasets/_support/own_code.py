"""Digests of isingbench's own source, which key compiled kernels and stored results."""

import hashlib
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path

_IMPORT = re.compile(rb"^ *from (isingbench[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
# These build a trial's inputs or show its outcome. A result's key holds the inputs, so it needs none of them.
_NO_PART_IN_A_TRIAL = re.compile(
    r"isingbench\.(reports|datasets\.(reading|families|changes|scenario|registry|_support\.(plugins|user_code))"
    r"|methods\.(api|analysis|comparisons|description|result|checks|registry)|bench\.(engine\.(shipping|sandbox)|manifest))\b"
)


def digest_of(sources: Mapping[str, bytes]) -> str:
    """Of names and contents alone, so that a folder of results can move between machines."""
    parts = (name.encode() + hashlib.sha256(source).digest() for name, source in sorted(sources.items()))
    return hashlib.sha256(b"".join(parts)).hexdigest()


def read_sources() -> dict[str, bytes]:
    """Every module, as it is on disk now."""
    roots = reversed(list(sys.modules["isingbench"].__path__))
    layers = {layer.name: layer for root in roots for layer in Path(root).iterdir()}
    return {
        ".".join(("isingbench", name, *path.relative_to(layer).with_suffix("").parts)).removesuffix(".__init__"): (
            path.read_bytes()
        )
        for name, layer in layers.items()
        for path in layer.rglob("*.py")
    }


_SOURCES = read_sources()  # as this process loaded them
INSTALL_DIGEST = digest_of(_SOURCES)


@cache
def kernel_digest(module: str) -> str:
    """Of all that a module's kernels can have compiled in: other kernels, and constants that they import."""
    return _closure([module], follows=lambda name: b"@kernel" in _SOURCES[name] or b"numba" in _SOURCES[name])


@cache
def result_digest(*modules: str) -> str:
    """Of the modules, and of all that they import which takes part in a trial."""
    return _closure(modules, keeps=lambda name: not _NO_PART_IN_A_TRIAL.match(name))


def _closure(modules: Iterable[str], keeps: Callable[[str], bool] = bool, follows: Callable[[str], bool] = bool) -> str:
    found: dict[str, bytes] = {}
    pending = list(modules)
    while pending:
        if (name := pending.pop()) in _SOURCES and name not in found and keeps(name):
            found[name] = _SOURCES[name]
            for package, members in _IMPORT.findall(found[name]) if follows(name) else ():
                pending += [
                    package.decode(),
                    *(f"{package.decode()}.{name}" for name in re.findall(r"\w+", members.decode())),
                ]
    return digest_of(found)
