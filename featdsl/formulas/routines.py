"""The way out for what formulas cannot say."""

from collections.abc import Sequence
from typing import ClassVar

import msgspec
import polars as pl

from featdsl.formulas.types import Type


class Routine(msgspec.Struct, frozen=True, dict=True):
    """A row-wise computation in Python, whose fields are its learned state.

    The fields are saved as JSON, and the class is found again by its registered `name`.
    A pipeline that holds a routine runs wherever featdsl does, but cannot be exported.
    """

    name: ClassVar[str]

    @property
    def types(self) -> Sequence[Type]:
        """The type of each column that `apply` gives."""
        raise NotImplementedError

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        """The outputs for a batch of any length. No row may affect another, or raise."""
        raise NotImplementedError

    def fingerprint(self) -> bytes:
        """Bytes that differ between routines that compute different things."""
        return msgspec.msgpack.encode(self)
