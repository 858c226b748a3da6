"""What CSV, JSON and Excel files have in common: runs of cells, with types yet to be settled."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import polars as pl

from featdsl.io.evidence import Cell


class Chunk(Protocol):
    """A run of rows in a file, which can be read again."""

    def cells(self, dtypes: Mapping[str, pl.DataType]) -> Mapping[str, pl.Series]:
        """Those of these columns that it has: as text, or in a type that the wanted one holds."""


@dataclass(frozen=True, eq=False)
class Scanned:
    """A chunk at its first reading. Its series have no names, which Polars takes as patterns."""

    chunk: Chunk
    cells: Mapping[str, pl.Series]
    height: int
    skipped: Sequence[int] = ()  # the rows that are only gaps
    quoted: Collection[str] = ()  # the columns whose values the file marks as text
    mixed: Collection[str] = ()  # text columns that also spell out numbers of the file's own


@dataclass(frozen=True, eq=False)
class Grid:
    """An opened file. Its chunks may be scanned on any thread."""

    scans: Iterable[Callable[[], Scanned]]
    size: int  # in bytes
    first_row: int = 1
    names: Sequence[str] | None = None  # None if every row names its own
    unnamed: Collection[str] = ()  # columns that count only if they hold something
    points: Mapping[str, Cell] = field(default_factory=dict)  # rule out a decimal comma
    notes: Sequence[str] = ()


def empty_rows(columns: Collection[pl.Series]) -> list[int]:
    if not columns or not all(column.has_nulls() for column in columns):
        return []
    frame = pl.DataFrame({str(at): column for at, column in enumerate(columns)})
    return frame.select(pl.all_horizontal(pl.all().is_null())).to_series().arg_true().to_list()
