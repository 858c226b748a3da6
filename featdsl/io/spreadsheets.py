"""Writing Excel workbooks, in which text stays text and no value is changed to fit."""

from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal
from io import BytesIO
from math import isfinite
from tempfile import TemporaryDirectory
from typing import IO, Any

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from featdsl.errors import FeatError

MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT = 1_048_575, 16_384, 32_767
_FIRST_TRUE_DAY = date(1900, 3, 1).toordinal()  # Excel takes 1900 for a leap year
_SHOWN_AS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss"}


def write_workbook(frames: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    zipped = BytesIO()  # a zip file that fails to close complains again when it is collected
    with TemporaryDirectory() as scratch:
        workbook = Workbook(zipped, {"constant_memory": True, "use_zip64": True, "tmpdir": scratch})
        sheet = _Sheet(workbook)
        try:
            for frame in frames:
                sheet.append(frame)
        finally:
            try:
                workbook.close()
            except FileCreateError as error:
                raise error.args[0] from None
    file.write(zipped.getbuffer())


class _Sheet:
    def __init__(self, workbook: Workbook) -> None:
        self.cells = workbook.add_worksheet()
        self.styles = {of: workbook.add_format({"num_format": x}) for of, x in _SHOWN_AS.items()}
        self.height = 0

    def append(self, frame: pl.DataFrame) -> None:
        if not self.height:
            _check_size(frame.width, MOST_COLUMNS, "columns")
            self.cells.set_column(0, frame.width - 1, 18)  # a date in a narrow column shows as ###
            self._add_row(frame.columns)
        _check_size(self.height - 1 + frame.height, MOST_ROWS, "rows")
        for row in frame.iter_rows():
            self._add_row(row)

    def _add_row(self, values: Iterable[Any]) -> None:
        for column, value in enumerate(values):
            if value is not None:
                self._write((self.height, column), value)
        self.height += 1

    def _write(self, cell: tuple[int, int], value: Any) -> None:
        if isinstance(value, bool):
            self.cells.write_boolean(*cell, value)
        elif isinstance(value, float):
            if isfinite(value):
                self.cells.write_number(*cell, value)
        elif isinstance(value, int | Decimal) and len(Decimal(value).as_tuple().digits) <= 15:
            self.cells.write_number(*cell, value)
        elif _is_plain_date(value):
            self.cells.write_datetime(*cell, value, self.styles[type(value)])
        else:
            _check_size(len(str(value)), LONGEST_TEXT, "characters in a cell")
            self.cells.write_string(*cell, str(value))


def _is_plain_date(value: Any) -> bool:
    zoned = getattr(value, "tzinfo", None) is not None
    return isinstance(value, date) and not zoned and value.toordinal() >= _FIRST_TRUE_DAY


def _check_size(size: int, most: int, of: str) -> None:
    if size > most:
        raise FeatError(f"an Excel sheet holds at most {most:,} {of}", "write .parquet or .csv")
