"""Writing files so that a failure never harms one that exists."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from featdsl.errors import FeatError
from featdsl.io.formats import format_of


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path beside this one, which takes its place if the block ends well."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        yield temporary
        temporary.replace(path)
    except (OSError, pl.exceptions.PolarsError) as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise FeatError(f"cannot write {path}: {reason}") from error
    finally:
        temporary.unlink(missing_ok=True)


def write_table(frame: pl.DataFrame, path: Path) -> None:
    writer = getattr(frame, f"write_{format_of(path)}")
    with replacing(path) as temporary:
        writer(temporary)
