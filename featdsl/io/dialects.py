"""How a delimited file parts its fields, as its first rows show."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import StringIO
from itertools import islice, pairwise
from typing import Any

from featdsl.io.blocks import LONGEST_ROW, line_end
from featdsl.io.conventions import Reading
from featdsl.io.headers import Rows, filled, first_full_row, heads_values, known_names, usual_length
from featdsl.io.values import looks_like

_SEPARATORS = "\t;,|"  # where two part the rows equally well, the first is taken
_QUOTE = ord('"')


@dataclass(frozen=True)
class Dialect:
    separator: str
    padded: bool = False  # spaces beside the separators are layout, even in text

    def reader(self, lines: Iterable[str], strict: bool = True) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
        if self.separator == " ":
            lines = (re.sub(r" +(?=[\r\n]*$)", "", line) for line in lines)
        options: dict[str, Any] = {"skipinitialspace": self.padded, "strict": strict}
        return csv.reader(lines, delimiter=self.separator, **options)

    def first_rows(self, text: str, most: int) -> list[list[str]]:
        return list(islice(self.reader(StringIO(text, newline=""), strict=False), most))

    def row_end(self, data: bytes) -> int:
        """Where the last whole row ends, or 0, in bytes that begin with a row."""
        end = line_end(data, len(data))
        while end and (opening := self._open_quote(data, end)) is not None:
            end = line_end(data, opening + 1)
        return end

    def _open_quote(self, data: bytes, end: int) -> int | None:
        """The quote that opens a field which is still open at `end`.

        Counting every quote would be slow, and `5" pipe` would put the count out. But after a quote
        that is not at the start of a field, no field is open, so the count can begin there.
        """
        starts = f"{self.separator}\r\n".encode()
        toggles = []
        for at in _lone_quotes(data, end):
            before = at
            while self.padded and before and data[before - 1] == ord(" ") not in starts:
                before -= 1
            if before and data[before - 1] not in starts:
                break
            toggles.append(at)
        return toggles[0] if len(toggles) % 2 else None


def _lone_quotes(data: bytes, end: int) -> Iterator[int]:
    """Last first, where each odd run of quotes starts. Pairs change nothing."""
    while (last := data.rfind(b'"', 0, end)) >= 0:
        end = last
        while end and data[end - 1] == _QUOTE:
            end -= 1
        if (last - end) % 2 == 0:
            yield end


def find_dialect(text: str, reading: Reading, most_rows: int, may_use_spaces: bool) -> Dialect:
    stated = re.match(r'"?sep=([!#-~\t])"?[,;]*[\r\n]', text, re.IGNORECASE)
    if separator := (not reading.replay and reading.separator) or (stated and stated[1]):
        return _with_padding(text, separator, most_rows)
    separators = (reading.separator or "") + _SEPARATORS + " " * may_use_spaces
    dialects = [_with_padding(text, each, most_rows) for each in separators if each in text]
    tables = {dialect: dialect.first_rows(text, most_rows) for dialect in dialects}
    lines = [each for each in text.splitlines()[:most_rows] if each.strip()]
    merits = {dialect: _merit(rows, dialect, reading) for dialect, rows in tables.items()}
    best = max(merits, key=merits.__getitem__, default=None)
    if best and any(merits[best]):
        return best
    # One column. Its values may hold decimal commas, but any other comma is a fault to report.
    numbers = lines[0 if reading.names else 1 :]
    return Dialect(";" if all(looks_like(each) != "text" for each in numbers) else ",")


def _with_padding(text: str, separator: str, most_rows: int) -> Dialect:
    if separator == " ":
        return Dialect(separator, padded=True)
    rows = Dialect(separator).first_rows(text, most_rows)
    row = rows[first_full_row(rows)] if any(map(filled, rows)) else []
    gaps = [a.endswith(" ") or b.startswith(" ") for a, b in pairwise(row) if b]
    return Dialect(separator, padded=bool(gaps) and all(gaps))


def _merit(rows: Rows, dialect: Dialect, reading: Reading) -> tuple[int, int]:
    """How many known names it finds in a row, and how many rows it parts alike."""
    used, length = [row for row in rows if filled(row)], usual_length(rows)
    if not used:
        return 0, 0
    at = first_full_row(rows)
    known = max((known_names(row, reading) for row in rows[: at + 10] if len(row) > 1), default=0)
    alike = sum(len(row) == length for row in used)
    if reading.names:
        fits = len(reading.names) <= length
        return known, alike * (1 + fits) if min(len(reading.names), length) > 1 else 0
    if length == 1:  # unless the header is parted, and the rows are ragged
        return known, int(len(used[0]) > 1 and dialect.separator != " ")
    if dialect.separator == " " and alike < len(used) - at:
        return known, 0
    # `tags` above `a|b` and `c|d` is one column, not a title above two.
    under_a_word = at == 1 and len(rows[0]) == 1 and not rows[0][0].startswith("#")
    is_doubtful = under_a_word and reading.header != 2 and not heads_values(rows[1], rows[2:])
    return known, 0 if is_doubtful else alike
