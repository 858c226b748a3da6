"""CSV and its kin.

Polars reads each block. Cheap counts then show whether it misread any of it in silence; if so, or
if it refuses, the standard library's slower reader tidies the block or says what is wrong with it.
"""

import csv
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from io import StringIO
from itertools import islice

import polars as pl

from featdsl.errors import FeatError, counted
from featdsl.io.blocks import Block, Text
from featdsl.io.cells import Grid, Scanned, empty_rows
from featdsl.io.conventions import Reading, Style
from featdsl.io.counting import count_byte, count_leading_zeros, has_lone_return, leading_zero
from featdsl.io.dialects import Dialect, find_dialect
from featdsl.io.evidence import Cell
from featdsl.io.formats import extension_of
from featdsl.io.headers import FIRST_ROWS, Header, Rows, filled, find_header
from featdsl.io.locating import File
from featdsl.io.settling import wanted_types
from featdsl.io.values import MISSING, NUMBERS

TYPED_FROM_BYTES = 2_000_000  # in a smaller file, reading numbers as numbers at once saves nothing
_SAMPLE_BYTES = 1 << 16
_WHOLE = re.compile(r"-?(?:0|[1-9][0-9]{0,17})")
_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")


@dataclass(frozen=True)
class Guess:
    """The type that plain numbers or bools have in the first rows, and the word for missing."""

    dtype: pl.DataType
    missing: str = ""


@dataclass(frozen=True, eq=False)
class Lines:
    block: Block
    dialect: Dialect
    header: Header
    guesses: Mapping[str, Guess]
    is_untidy: bool = False

    def cells(self, dtypes: Mapping[str, pl.DataType]) -> dict[str, pl.Series]:
        data = self.block.read()
        guesses = {
            x: self.guesses[x] for x in dtypes if x in self.guesses and dtypes[x] != pl.String
        }
        names = [name for name in self.header.names if name in dtypes]
        return self._parse(self._tidy(data)[0] if self.is_untidy else data, guesses, names)

    def scan(self, data: bytes, keeps_empty_rows: bool) -> Scanned:
        lines, cells, blank = self._first_reading(data)
        if len(cells) == 1:  # there is no other way to write a missing value
            blank = []
        elif not keeps_empty_rows:
            blank = empty_rows(cells.values())
        return Scanned(lines, cells, len(cells[self.header.names[0]]), blank)

    def _first_reading(self, data: bytes) -> tuple[Lines, dict[str, pl.Series], list[int]]:
        names = self.header.names
        if not self.dialect.padded and not has_lone_return(data):
            for guesses in [self.guesses, {}] if self.guesses else [{}]:
                with suppress(pl.exceptions.PolarsError):
                    cells = self._parse(data, guesses, names)
                    if not self._has_every_field(data, cells):
                        break
                    if not (guesses and self._lost_zeros(data, cells)):
                        return replace(self, guesses=guesses), cells, []
        tidied, blank = self._tidy(data)
        return replace(self, guesses={}, is_untidy=True), self._parse(tidied, {}, names), blank

    def _parse(
        self, data: bytes, guesses: Mapping[str, Guess], names: Sequence[str]
    ) -> dict[str, pl.Series]:
        if not names:
            return {}
        every = {name: (at, guesses.get(name)) for at, name in enumerate(self.header.names)}
        frame = pl.read_csv(
            data,
            has_header=False,
            separator=self.dialect.separator,
            schema={str(at): x.dtype if x else pl.String() for at, x in every.values()},
            null_values={str(at): x.missing for at, x in every.values() if x and x.missing} or None,
            columns=[every[name][0] for name in names] if len(names) < len(every) else None,
        )
        has_quotes = b'"' in data
        cells = {}
        for name, column in zip(names, frame.get_columns(), strict=True):
            if has_quotes and column.dtype == pl.String and (empty := column == "").any():
                column = column.set(empty.fill_null(False), None)
            cells[name] = column.alias("")
        return cells

    def _has_every_field(self, data: bytes, cells: Mapping[str, pl.Series]) -> bool:
        """Polars pads a short row, or a blank line, with nulls."""
        last, separator = cells[self.header.names[-1]], self.dialect.separator
        if not last.has_nulls():
            return True
        extra = count_byte(data, separator) - len(last) * (len(cells) - 1)
        return extra == (_count_in(cells.values(), re.escape(separator)) if b'"' in data else 0)

    def _lost_zeros(self, data: bytes, cells: Mapping[str, pl.Series]) -> bool:
        """Whether some `007` was read as 7: the text columns do not account for all of them."""
        separator = self.dialect.separator
        count = count_leading_zeros(data, separator)
        return count > 0 and count != _count_in(cells.values(), leading_zero(separator))

    def _tidy(self, data: bytes) -> tuple[bytes, list[int]]:
        """The block as Polars needs it, and which of its rows were blank lines."""
        names, separator = self.header.names, self.dialect.separator
        width = len(names)
        least = 1 + max(at for at, name in enumerate(names) if name not in self.header.unnamed)
        text = self.block.text.decode(data, self.block.start)
        rows, tidied, blank = self.dialect.reader(StringIO(text, newline="")), StringIO(), []
        writer = csv.writer(tidied, delimiter=separator, quoting=csv.QUOTE_ALL, lineterminator="\n")
        line = 0
        try:
            for at, row in enumerate(rows):
                if len(row) < 2 and not filled(row):
                    blank.append(at)
                    row = []
                elif (len(row) < least and filled(row)) or filled(row[width:]):
                    raise self._ragged(len(row), line)
                elif self.dialect.padded:
                    row = [cell.strip(" ") for cell in row]
                writer.writerow(row if len(row) == width else (row + [""] * width)[:width])
                line = rows.line_num
        except csv.Error as error:
            cause = f"a quote in the row at {self.block.place(line)} is misplaced or never closed"
            raise FeatError(cause, 'within a quoted field, write a quote twice: ""') from error
        return tidied.getvalue().encode(), blank

    def _ragged(self, length: int, line: int) -> FeatError:
        place, width = self.block.place(line), len(self.header.names)
        return FeatError(
            f"{place} has {counted(length, 'field')}, but the table has {counted(width, 'column')}",
            f"mend the row, and quote any value that holds {self.dialect.separator!r}; "
            "or see `read separator=` and `read header=`",
        )


def _count_in(columns: Collection[pl.Series], pattern: str) -> int:
    texts = pl.DataFrame({str(at): x for at, x in enumerate(columns) if x.dtype == pl.String})
    return sum(texts.select(pl.all().str.count_matches(pattern).sum()).row(0)) if texts.width else 0


def open_delimited(file: File, reading: Reading) -> Grid:
    text = Text(file, reading.encoding)
    most = FIRST_ROWS + (reading.header or 0)
    top = _first_lines(text, most)
    dialect = find_dialect(top, reading, most, extension_of(file.path) in (".txt", ".dat"))
    rows = dialect.first_rows(top, most)
    if re.match(r'"?sep=', top, re.IGNORECASE):
        rows[0] = []
    header = find_header(rows, reading, text.name)
    above = dialect.reader(StringIO(top, newline=""), strict=False)
    list(islice(above, header.data_from))
    start = text.start + len("".join(islice(StringIO(top, newline=""), above.line_num)).encode())
    is_typed = text.size >= TYPED_FROM_BYTES and not reading.date_format
    shown = rows[header.data_from : -1] if is_typed else []
    guesses, points = _guess_types(shown, header.names, reading)
    scans = (
        partial(Lines(block, dialect, header, guesses).scan, data, reading.replay)
        for block, data in text.blocks(start, dialect.row_end)
    )
    first_row = header.data_from + 1
    return Grid(scans, text.size, first_row, header.names, header.unnamed, points, header.notes)


def _first_lines(text: Text, most: int) -> str:
    """Whole lines from the top: about `most`, or fewer in a very wide table."""
    size = _SAMPLE_BYTES
    while True:
        data = text.read(text.start, text.start + size)
        lines = data.splitlines(keepends=True)
        is_all = len(data) < size
        if is_all or len(lines) > most or (len(lines) > most - FIRST_ROWS + 20 and size > 1 << 20):
            break
        if size > 1 << 26:
            cause = f"{text.name} does not have rows in its first 64 MB"
            raise FeatError(cause, "check that it is a table, with a line for each row")
        size *= 4
    if lines and b"\0" in lines[0]:
        raise text.not_utf8(0)
    return text.decode(b"".join((lines if is_all else lines[:-1])[: 10 * most]), text.start)


def _guess_types(
    rows: Rows, names: Sequence[str], reading: Reading
) -> tuple[dict[str, Guess], dict[str, Cell]]:
    """The columns that Polars may try to read in their types, and proof of each decimal point."""
    wanted = wanted_types(reading, names)
    guesses, points = {}, {}
    for at, name in enumerate(names):
        cells = [row[at] if len(row) == len(names) else "" for row in rows]
        values, words = set(cells) - MISSING, set(cells) & MISSING - {""}
        if not values or len(words) > 1:
            continue
        if wanted.get(name, "bool") == "bool" and {*map(str.lower, values)} <= {"true", "false"}:
            guesses[name] = Guess(pl.Boolean(), *words)
        elif wanted.get(name, "number") != "number":
            continue
        elif all(map(_WHOLE.fullmatch, values)):
            guesses[name] = Guess(pl.Int64(), *words)
        elif all(map(_PLAIN.fullmatch, values)) and (point := _decimal_point(cells)):
            guesses[name], points[name] = Guess(pl.Float64(), *words), point
    return guesses, points


def _decimal_point(cells: Sequence[str]) -> Cell | None:
    """The first number whose point cannot be a mark for thousands."""
    for row, text in enumerate(cells):
        if text not in MISSING and not NUMBERS[Style.COMMA].match(text):
            return Cell(text, row)
    return None
