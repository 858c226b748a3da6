"""Data that has been opened but not read: its schema, and parts that can be read one by one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import polars as pl

from featdsl.io.conventions import Reading


class Part(Protocol):
    """A run of rows. It can be pickled, and read again in any process that sees the files."""

    @property
    def height(self) -> int: ...

    def read(self, columns: Sequence[str]) -> pl.DataFrame:
        """These columns, at least one, in the dataset's types."""


@dataclass(frozen=True, eq=False)
class Loaded:
    """A part that is in memory already."""

    frame: pl.DataFrame

    @property
    def height(self) -> int:
        return self.frame.height

    def read(self, columns: Sequence[str]) -> pl.DataFrame:
        return pl.DataFrame([self.frame.get_column(name) for name in columns])


@dataclass(frozen=True, eq=False)
class Dataset:
    schema: pl.Schema
    parts: Sequence[Part]  # in the order of their rows; there is at least one
    reading: Reading = field(default_factory=Reading)  # all that a replay should take over
    notes: Sequence[str] = ()
    strays: Mapping[str, str] = field(default_factory=dict)  # why these columns are text

    def whole(self) -> pl.DataFrame:
        if len(self.parts) == 1 and isinstance(self.parts[0], Loaded):
            return self.parts[0].frame
        return pl.concat([part.read(self.schema.names()) for part in self.parts])
