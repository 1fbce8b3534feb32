"""The one decorator that compiles a kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

import numba

F = TypeVar("F", bound=Callable[..., Any])


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(**flags: Any) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, **flags: Any) -> Any:
    """Compile with numba, cached on disk. `flags` go to `numba.njit`.

    The cache misses edits to a callee in another file, so kernels that call each other share a file.
    Kernels do not check indices: validate before calling one.
    """

    def compile_lazily(function: F) -> F:
        settings = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **flags}
        try:
            return cast(F, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # no folder is writable, so there is nowhere to cache
            return cast(F, numba.njit(**settings)(function))

    return compile_lazily if function is None else compile_lazily(function)
