"""Whatever people pass as data, as a Polars frame, and back."""

from __future__ import annotations

import sys
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from featdsl.errors import FeatError
from featdsl.io.conventions import Reading
from featdsl.io.reading import read_table

Data: TypeAlias = Any
"""A path, a Polars frame (eager or lazy) or a pandas frame."""


def is_pandas(data: Data) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, pandas.DataFrame)


def as_frame(data: Data, reading: Reading | None = None) -> pl.DataFrame:
    if isinstance(data, pl.DataFrame):
        return data
    if isinstance(data, pl.LazyFrame):
        return data.collect()
    if isinstance(data, str | PathLike):
        return read_table(Path(data))
    if is_pandas(data):
        return pl.DataFrame(pl.from_pandas(data))
    raise FeatError(
        f"a {type(data).__name__} is not a table", "pass a path, or a Polars or pandas frame"
    )


def to_pandas(frame: pl.DataFrame, index: Any) -> Any:
    return frame.to_pandas().set_axis(index)
