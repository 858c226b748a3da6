"""Keeping Python's collector of cycles out of the way."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS_BETWEEN = 200_000  # more than the imports of a run make


@contextmanager
def rare_collections() -> Iterator[None]:
    """Imports and formulas make many objects and no garbage; looking for it doubles their time."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < _ALLOCATIONS_BETWEEN:  # turned off, or made rare already
        yield
        return
    gc.set_threshold(_ALLOCATIONS_BETWEEN, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)
