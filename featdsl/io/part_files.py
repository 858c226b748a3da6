"""Writing a table as a folder of numbered files, which appears only when it is whole."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import polars as pl

from featdsl.errors import FeatError
from featdsl.io.formats import ending_of
from featdsl.io.writing import beside, check_outputs, write_frames, writing_errors


@contextmanager
def writing_parts(path: Path) -> Iterator[Callable[[int, pl.DataFrame], None]]:
    """A function that writes a part, from any process and any number of times."""
    check_outputs([path], [], in_parts=True)
    real = path.resolve()
    scratch = beside(real)
    parts, former = scratch / "parts", scratch / "former"
    with writing_errors(path):
        try:
            parts.mkdir(parents=True)
            yield partial(_write_part, parts, ending_of(path))
            if real.exists():
                real.rename(former)
            parts.rename(real)
        finally:
            if former.exists() and not real.exists():
                former.rename(real)
            if scratch.exists():  # moved first, so that no worker that is still busy adds to it
                shutil.rmtree(scratch.rename(beside(real)), ignore_errors=True)


def _write_part(folder: Path, ending: str, at: int, frame: pl.DataFrame) -> None:
    if not folder.is_dir():
        hint = "write to a file system that every worker shares, under the same path"
        raise FeatError(f"a worker cannot see the folder {folder.parent.parent}", hint)
    # Begun outside the folder, so that a worker which dies leaves nothing in it.
    draft = beside(folder).with_suffix(ending)
    write_frames([frame], draft)
    draft.replace(folder / f"part-{at:07}{ending}")
