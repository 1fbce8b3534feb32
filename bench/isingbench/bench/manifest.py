"""What a run records about itself."""

import os
import platform
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any

_LIBRARIES = ("isingbench", "numpy", "numba", "scipy", "networkx", "pandas")


@cache
def hardware() -> str:
    from llvmlite.binding import get_host_cpu_name

    return f"{platform.system()} {platform.machine()}, {get_host_cpu_name()} processor, {os.cpu_count()} cores"


def environment() -> dict[str, Any]:
    versions = {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}
    return {"date": datetime.now(UTC).date().isoformat(), "hardware": hardware(), "versions": versions}
