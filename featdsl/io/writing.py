"""Writing files so that a failure never harms one that exists."""

import gzip
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import IO

import polars as pl
from polars.io.plugins import register_io_source

from featdsl.errors import FeatError, first_line, listing
from featdsl.io.formats import STANDARD_STREAM, Format, extension_of, format_of, is_gzipped
from featdsl.io.locating import locate
lazy from featdsl.io.spreadsheets import write_workbook

PART_NAMES = "part-" + "[0-9]" * 7 + ".*"
_CELLS_AT_ONCE = 2_000_000  # of text, which is made in memory before it is written


def check_outputs(
    outputs: Iterable[Path | None],
    inputs: Iterable[Path | None],
    *,
    tables: int = 1,
    in_parts: bool = False,
) -> None:
    """Refuse, before any work, an output that is an input, is given twice or is unwritable.

    The first `tables` outputs are tables: their extensions must name formats, and `-` is stdout.
    Written `in_parts`, each becomes a folder.
    """
    read = [file.path for path in inputs if path for file in locate(path)[0]]
    written: set[Path] = set()
    for at, path in enumerate(outputs):
        if path is None or (at < tables and path == STANDARD_STREAM):
            continue
        with writing_errors(path):
            if path.exists() and any(_holds(path, each) for each in read):
                raise FeatError(f"{path} is both an input and an output", "write to another path")
            if path.resolve() in written:
                raise FeatError(f"{path} is given for two outputs", "give each a path of its own")
            written.add(path.resolve())
            _check_writable(path, as_parts=in_parts and at < tables)
        if at < tables:
            format_of(path)


def _holds(output: Path, input: Path) -> bool:
    if _is_device(output):
        return False
    if input != STANDARD_STREAM:
        return output.samefile(input) or output.resolve() in input.resolve().parents
    with suppress(OSError, AttributeError):  # there may be no real stdin
        return os.path.samestat(output.stat(), os.fstat(sys.stdin.fileno()))
    return False


def _check_writable(path: Path, as_parts: bool) -> None:
    if path == STANDARD_STREAM:
        raise FeatError("only the table can go to stdout", "give a file name in place of `-`")
    # Of folders, only one that holds nothing but parts makes way for the output.
    if path.is_dir() and not (as_parts and all(each.match(PART_NAMES) for each in path.iterdir())):
        raise FeatError(f"cannot write {path}: it is a folder", "give the name of a file")
    if not path.parent.is_dir():
        raise FeatError(f"cannot write {path}: there is no folder {path.parent}", "create it first")
    if path.exists() and not os.access(path, os.W_OK):
        raise FeatError(f"cannot write {path}: it is read-only", "write to another path")
    if not _is_device(path):
        trial = beside(path.resolve())
        trial.touch()
        trial.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path beside this one, which takes its place if the block ends well."""
    with writing_errors(path):
        if _is_device(path):
            yield path
            return
        real = path.resolve()  # so that a link stays a link
        temporary = beside(real)
        try:
            if real.is_file():
                temporary.touch()
                shutil.copymode(real, temporary)
            yield temporary
            temporary.replace(real)
        finally:
            temporary.unlink(missing_ok=True)


def _is_device(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def beside(path: Path) -> Path:
    return path.with_name(f".{path.name[:40]}.{os.urandom(6).hex()}.part")


@contextmanager
def writing_errors(name: object) -> Iterator[None]:
    try:
        yield
    except (OSError, pl.exceptions.PolarsError) as error:
        hint = "check that the folder exists and is writable, and that the disk has room"
        raise FeatError(f"cannot write {name}: {first_line(error)}", hint) from error


def write_frames(frames: Iterable[pl.DataFrame], path: Path) -> None:
    """Write one file from frames of one schema, at least one, holding only a few at a time."""
    format, stream = format_of(path), iter(frames)
    ahead = list(islice(stream, 2))
    schema, alone = ahead[0].schema, ahead[0] if len(ahead) == 1 else None
    stream = chain((ahead.pop(0) for _ in range(len(ahead))), stream)
    _check_types(schema, format)
    if path == STANDARD_STREAM:
        write_stdout(_csv(stream, ","))
        return
    with replacing(path) as temporary, temporary.open("wb") as file:
        match format:
            case Format.PARQUET:
                _as_query(alone, stream, schema).sink_parquet(file)
            case Format.ARROW:
                _as_query(alone, stream, schema).sink_ipc(file)
            case Format.EXCEL:
                write_workbook(stream, file)
            case _:
                _write_text(stream, path, file)


def write_stdout(pieces: Iterable[bytes]) -> None:
    """A reader that has had enough, such as `head`, is no fault."""
    with writing_errors("standard output"):
        try:
            sys.stdout.flush()
            sys.stdout.buffer.writelines(pieces)
            sys.stdout.buffer.flush()
        except OSError as error:
            discard(sys.stdout)
            if not isinstance(error, BrokenPipeError):
                raise


def discard(stream: IO[str]) -> None:
    """Send nowhere all that is still to be written to a stream."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def _check_types(schema: pl.Schema, format: Format) -> None:
    flat = format in (Format.CSV, Format.EXCEL)
    unfit = [
        name
        for name, dtype in schema.items()
        if dtype == pl.Object
        or (dtype == pl.Binary and (flat or format is Format.JSON))
        or (dtype.is_nested() and flat)
    ]
    if unfit:
        cause = f"{format} cannot hold {listing(unfit)}, of type {schema[unfit[0]]}"
        raise FeatError(cause, "write .parquet, or `drop` such columns")


def _as_query(
    alone: pl.DataFrame | None, frames: Iterator[pl.DataFrame], schema: pl.Schema
) -> pl.LazyFrame:
    if alone is not None:
        return alone.lazy()
    return register_io_source(lambda *_: frames, schema=schema)


def _write_text(frames: Iterator[pl.DataFrame], path: Path, file: IO[bytes]) -> None:
    match extension_of(path):
        case ".json":
            pieces = _json_array(frames)
        case ".jsonl" | ".ndjson":
            pieces = _json_lines(frames)
        case extension:
            pieces = _csv(frames, "\t" if extension == ".tsv" else ",")
    with gzip.GzipFile("", "wb", 6, file, 0) if is_gzipped(path) else nullcontext(file) as target:
        target.writelines(pieces)


def _slices(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    for frame in frames:
        rows = max(1, _CELLS_AT_ONCE // frame.width)
        yield from frame.iter_slices(rows) if frame.height else [frame]


def _csv(frames: Iterable[pl.DataFrame], separator: str) -> Iterator[bytes]:
    for at, frame in enumerate(_slices(frames)):
        if pl.Duration in frame.dtypes:
            frame = frame.with_columns(pl.selectors.duration().dt.to_string("iso"))
        text = BytesIO()
        # In one column, a missing value would be a blank line, which most readers pass over.
        null = '""' if frame.width == 1 else ""
        frame.write_csv(text, include_header=at == 0, separator=separator, null_value=null)
        yield text.getvalue()


def _json_lines(frames: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    for frame in _slices(frames):
        text = BytesIO()
        frame.write_ndjson(text)
        yield text.getvalue()


def _json_array(frames: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    yield b"["
    for at, lines in enumerate(filter(None, _json_lines(frames))):
        yield (b",\n" if at else b"\n") + lines.rstrip().replace(b"\n", b",\n")
    yield b"\n]\n"
