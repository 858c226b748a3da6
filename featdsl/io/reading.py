"""Opening files, folders and globs."""

from dataclasses import replace
from pathlib import Path

from featdsl.errors import FeatError, counted, listing
from featdsl.io.arrow import open_arrow
from featdsl.io.conventions import Reading
from featdsl.io.delimited import open_delimited
from featdsl.io.folders import check_alike, join_files
from featdsl.io.formats import Format, format_of
from featdsl.io.grids import open_grids
from featdsl.io.locating import locate
from featdsl.io.parquet import open_parquet
from featdsl.io.parts import Dataset
from featdsl.io.records import open_records
lazy from featdsl.io.workbooks import open_workbook

_MOST_NOTES = 12


def read_bytes(path: Path, most: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise FeatError(f"cannot read {path}: {error.strerror}", "check the path") from error


def open_path(path: Path, reading: Reading) -> Dataset:
    files, others = locate(path, reading.types)
    formats = [format_of(file.path) for file in files]
    check_alike(files, formats)
    match formats[0]:
        case Format.CSV:
            dataset = open_grids(path, files, open_delimited, reading)
        case Format.JSON:
            dataset = open_grids(path, files, open_records, reading)
        case Format.EXCEL:
            dataset = open_grids(path, files, open_workbook, reading)
        case format:
            opener = open_parquet if format is Format.PARQUET else open_arrow
            dataset = join_files(files, [opener(file.path) for file in files], reading)
    notes = [f"passed over {listing(others, 3)}, in no known format"] if others else []
    notes += dataset.notes
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES - 1 :] = [f"and {counted(len(notes) - _MOST_NOTES + 1, 'more note')}"]
    return replace(dataset, notes=notes)
