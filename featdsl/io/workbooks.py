"""Reading Excel workbooks."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import fastexcel
import polars as pl

from featdsl.errors import FeatError, listing, suggest
from featdsl.io.cells import Grid, Scanned, empty_rows
from featdsl.io.conventions import Reading
from featdsl.io.headers import FIRST_ROWS, Header, filled, find_header
from featdsl.io.locating import File, reading_errors
from featdsl.io.settling import wanted_types
from featdsl.names import match_name

logging.getLogger("fastexcel").addHandler(logging.NullHandler())  # it warns of each empty column


@dataclass(frozen=True, eq=False)
class Sheet:
    typed: Mapping[str, pl.Series]
    text: Mapping[str, pl.Series]
    mixed: Collection[str] = ()

    def cells(self, dtypes: Mapping[str, pl.DataType]) -> dict[str, pl.Series]:
        source = {name: self.typed if x.is_numeric() else self.text for name, x in dtypes.items()}
        return {name: source[name][name] for name in dtypes if name in self.text}


def open_workbook(file: File, reading: Reading) -> Grid:
    with reading_errors(file, fastexcel.FastExcelError):
        workbook = fastexcel.read_excel(file.path.read_bytes())
        name, text, notes = _choose_sheet(workbook, reading, file)
        first = text.head(FIRST_ROWS + (reading.header or 0)).fill_null("")
        header = find_header([list(row) for row in first.iter_rows()], reading, str(file))
        if len(header.names) != text.width:
            cause = f"`names` has {len(header.names)} names, but {file} has {text.width} columns"
            raise FeatError(cause, "give a name for each")
        sheet = _read_cells(workbook, name, text, header)
    wanted = wanted_types(reading, header.names)
    cells = sheet.cells(
        {x: pl.String() if wanted.get(x) == "text" else pl.Float64() for x in header.names}
    )
    skipped = [] if reading.replay or len(cells) == 1 else empty_rows(sheet.text.values())
    scanned = Scanned(sheet, cells, text.height - header.data_from, skipped, mixed=sheet.mixed)
    notes += header.notes
    return Grid(
        [lambda: scanned], 0, header.data_from + 1, header.names, header.unnamed, notes=notes
    )


def _load(workbook: Any, name: str, skip_rows: int = 0, **options: Any) -> pl.DataFrame:
    sheet = workbook.load_sheet(name, header_row=None, skip_rows=skip_rows, **options)
    frame: pl.DataFrame = sheet.to_polars()
    return frame


def _choose_sheet(
    workbook: Any, reading: Reading, file: File
) -> tuple[str, pl.DataFrame, list[str]]:
    """The sheet that `read` names, or else the first with a table; and its cells as text."""
    names, wanted = workbook.sheet_names, reading.sheet
    if wanted is not None and not (reading.replay and len(names) == 1):
        name = match_name(str(wanted), names)
        if name is None and isinstance(wanted, int) and wanted <= len(names):
            name = names[wanted - 1]
        if name is None:
            raise FeatError(
                f"{file} has no sheet `{wanted}`", suggest(str(wanted), names, "sheets")
            )
        return name, _load(workbook, name, dtypes="string"), []
    for name in names:
        if _is_table(text := _load(workbook, name, dtypes="string")):
            break
    else:
        name, text = names[0], _load(workbook, names[0], dtypes="string")
    others = listing(each for each in names if each != name)
    notes = [f"read the sheet `{name}` of {file}; `read sheet=` can name another: {others}"]
    return name, text, notes if others else []


def _is_table(text: pl.DataFrame) -> bool:
    """A cover sheet, or one of notes, has no two rows of several cells."""
    rows = text.head(FIRST_ROWS).fill_null("").iter_rows()
    return sum(len(filled(row)) > 1 for row in rows) > 1


def _read_cells(workbook: Any, name: str, whole: pl.DataFrame, header: Header) -> Sheet:
    text = dict(zip(header.names, whole[header.data_from :].get_columns(), strict=True))
    text = {key: column.alias("").replace("", None) for key, column in text.items()}
    if whole.height <= header.data_from:
        return Sheet(text, text)

    @cache
    def loaded(dtype: str | None) -> pl.DataFrame:
        return _load(workbook, name, header.data_from, dtypes=dtype, schema_sample_rows=None)

    typed, mixed = dict(text), set()
    for at, (key, column) in enumerate(zip(header.names, loaded(None).get_columns(), strict=True)):
        if column.dtype == pl.Float64 and not text[key].is_in(["true", "false"]).any():
            typed[key] = _whole_if_possible(column.alias(""))
        elif text[key].str.contains(r"^-?[0-9]+\.[0-9]+$|^-?0$").any():
            # As text, a number has only nine decimals. As a bool, a cell of text is null.
            exact, is_number = loaded("float").to_series(at), loaded("boolean").to_series(at)
            is_fraction = (is_number & (exact % 1 != 0)).fill_null(False)
            spelled = exact.cast(pl.String).zip_with(is_fraction, text[key])
            typed[key] = text[key] = spelled.alias("")
            if is_fraction.any():
                mixed.add(key)
        else:
            midnight = r"^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$"  # how Excel keeps a date
            typed[key] = text[key] = text[key].str.replace(midnight, "$1")
    return Sheet(typed, text, mixed)


def _whole_if_possible(numbers: pl.Series) -> pl.Series:
    is_whole = ((numbers == numbers.floor()) & (numbers.abs() <= 2**53)).all()
    return numbers.cast(pl.Int64) if is_whole else numbers
