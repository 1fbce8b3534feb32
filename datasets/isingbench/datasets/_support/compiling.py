"""The one decorator that compiles a kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

import numba

from isingbench.datasets._support.own_code import kernel_digest

F = TypeVar("F", bound=Callable[..., Any])


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(**flags: Any) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, **flags: Any) -> Any:
    """Compile with numba, cached on disk. `flags` go to `numba.njit`.

    Kernels do not check indices: validate before calling one.
    """

    def compile_lazily(function: F) -> F:
        settings = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **flags}
        # numba stamps a kernel with its own file alone. Its name is in the cache's, so the name carries the rest.
        function.__qualname__ += f"_{kernel_digest(function.__module__)[:8]}"
        try:
            return cast(F, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # no folder is writable, so there is nowhere to cache
            return cast(F, numba.njit(**settings)(function))

    return compile_lazily if function is None else compile_lazily(function)
