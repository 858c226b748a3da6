"""Arrow files as runs of rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from featdsl.io import parquet
from featdsl.io.locating import reading_errors
from featdsl.io.parts import Part


@dataclass(frozen=True)
class Batches:
    path: Path
    start: int
    height: int

    def read(self, columns: Sequence[str]) -> pl.DataFrame:
        with reading_errors(self.path):
            rows = _scan(self.path).slice(self.start, self.height)
            return rows.select(pl.selectors.by_name(columns)).collect()


def open_arrow(path: Path) -> tuple[pl.Schema, list[Part]]:
    """The schema and the parts of a file, from its metadata alone."""
    with reading_errors(path):
        scan = _scan(path)
        schema, height = scan.collect_schema(), scan.select(pl.len()).collect().item()
    most = max(1, parquet.PART_CELLS // max(1, len(schema)))
    starts = range(0, max(1, height), most)
    return schema, [Batches(path.absolute(), start, min(most, height - start)) for start in starts]


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_ipc(path, glob=False, hive_partitioning=False)
