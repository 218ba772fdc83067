"""numba's compiler, with its cache wherever one can be written."""

from collections.abc import Callable
from typing import Any

import numba


def cached_njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit(cache=True)`. In a read-only install with no home, each process compiles for itself."""

    def compiled(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # "no locator available"; a shared temporary folder would let others plant code
            return numba.njit(**options)(function)

    return compiled
