"""Whatever people pass as data, as a Polars frame, and back."""

import sys
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from featdsl.errors import FeatError
from featdsl.io.conventions import Reading
from featdsl.io.locating import reading_errors
from featdsl.io.pandas_frames import from_pandas, to_pandas
from featdsl.io.reading import open_path

__all__ = ["Data", "as_frame", "is_pandas", "is_path", "to_pandas"]

type Data = Any
"""A path (a file, a folder or a glob), a Polars frame (eager or lazy) or a pandas frame."""


def is_pandas(data: Data) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, pandas.DataFrame)


def is_path(data: Data) -> bool:
    return isinstance(data, str | PathLike)


def as_frame(data: Data) -> pl.DataFrame:
    if isinstance(data, pl.DataFrame):
        return data
    if isinstance(data, pl.LazyFrame):
        with reading_errors("the lazy frame"):
            return data.collect()
    if is_path(data):
        return open_path(Path(data), Reading()).whole()
    if is_pandas(data):
        return from_pandas(data)
    raise FeatError(
        f"a {type(data).__name__} is not a table", "pass a path, or a Polars or pandas frame"
    )
