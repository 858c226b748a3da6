"""How kernels are compiled, and the one rule of routing that they share."""

from collections.abc import Callable
from typing import Any, cast

import numba


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile without the GIL, and keep the result on disk where there is a place for it."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return cast(Function, numba.njit(**options)(function))


@kernel
def goes_right(split: Any, value: float) -> Any:
    """Without branches, since the processor would guess half of them wrong."""
    return (value > split.threshold) | ((value != value) & split.missing_right)
