"""Reading tables from files."""

from __future__ import annotations

from pathlib import Path

import polars as pl

from featdsl.errors import FeatError
from featdsl.io.formats import format_of


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise FeatError(f"cannot read {path}: {error.strerror}", "check the path") from error


def read_table(path: Path) -> pl.DataFrame:
    if not path.is_file():
        raise FeatError(f"there is no file {path}", "check the path")
    try:
        match format_of(path):
            case "Parquet":
                return pl.read_parquet(path, glob=False)
            case "Arrow":
                return pl.scan_ipc(path, glob=False).collect()
            case "JSON":
                return pl.read_ndjson(path.read_bytes(), infer_schema_length=None)
        return pl.read_csv(path, glob=False, infer_schema_length=None, try_parse_dates=True)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise FeatError(f"cannot read {path}: {str(error).partition(chr(10))[0]}") from error
