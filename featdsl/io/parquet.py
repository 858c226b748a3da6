"""Parquet files as runs of whole row groups."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl
lazy from pyarrow.parquet import read_metadata

from featdsl.errors import FeatError, first_line
lazy from featdsl.io.datasets import Part

PART_CELLS = 6_000_000  # a part holds up to this many values, or else one row group


@dataclass(frozen=True)
class RowGroups:
    path: Path
    start: int
    height: int

    def read(self, columns: Sequence[str]) -> pl.DataFrame:
        with _naming(self.path):
            rows = _scan(self.path).slice(self.start, self.height)
            frame = rows.select(pl.selectors.by_name(columns)).collect()
        if frame.height != self.height:
            raise FeatError(f"{self.path} changed while it was being read", "run again")
        return frame


def open_parquet(path: Path) -> tuple[pl.Schema, list[Part]]:
    """The schema and the parts of a file, from its metadata alone."""
    with _naming(path):
        scan = _scan(path)
        schema, height = scan.collect_schema(), scan.select(pl.len()).collect().item()
        most = max(1, PART_CELLS // max(1, len(schema)))
        sizes = [height] if height <= most else _runs(_row_groups(path), most)
    parts: list[Part] = []
    start = 0
    for size in sizes:
        parts.append(RowGroups(path.absolute(), start, size))
        start += size
    return schema, parts


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


def _row_groups(path: Path) -> list[int]:
    # Polars does not tell where they end, and decodes whole any that a slice cuts.
    metadata = read_metadata(path)
    return [metadata.row_group(at).num_rows for at in range(metadata.num_row_groups)]


def _runs(sizes: Sequence[int], most: int) -> list[int]:
    runs = [0]
    for size in sizes:
        if runs[-1] and runs[-1] + size > most:
            runs.append(0)
        runs[-1] += size
    return runs


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        hint = "check that it is a whole Parquet file"
        raise FeatError(f"cannot read {path}: {first_line(error)}", hint) from error
