"""Finding the header among the first rows of a text file or a sheet."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from featdsl.errors import FeatError, counted
from featdsl.io.conventions import Reading
from featdsl.io.values import looks_like
from featdsl.names import folded

type Rows = Sequence[Sequence[str]]

FIRST_ROWS = 100
_VALUES = ("number", "code", "date", "bool")
_GLANCE = 10  # rows below the header


@dataclass(frozen=True)
class Header:
    names: list[str]
    unnamed: set[str]
    data_from: int  # the first row below it, from 0
    notes: list[str]


def filled(row: Sequence[str]) -> list[int]:
    return [at for at, cell in enumerate(row) if cell.strip()]


def find_header(rows: Rows, reading: Reading, file: str) -> Header:
    if not any(map(filled, rows)):
        raise FeatError(f"{file} is empty", "a table needs a header and rows")
    if reading.names:
        return _given_header(rows, reading, file)
    at = _known_header(rows, reading)
    if at is None:
        at = _stated_header(rows, reading, file)
    if at is None:
        at = _guess_header(rows, file)
    return _named(rows[at], at + 1, _skipped(rows[:at], file), file)


def _given_header(rows: Rows, reading: Reading, file: str) -> Header:
    """`names=` stands in for a header, but a file may have one that agrees."""
    first = next(at for at, row in enumerate(rows) if filled(row))
    found = {folded(cell) for cell in rows[first]} - {""}
    names = set(map(folded, reading.names))
    if found <= names if reading.replay else found == names and reading.header is None:
        return _named(rows[first], first + 1, [], file)
    start = first if reading.header is None else reading.header
    return _named(reading.names, start, [], "`names`")


def _known_header(rows: Rows, reading: Reading) -> int | None:
    """In replay, the row with the most names from training."""
    counts = [known_names(row, reading) for row in rows[: _GLANCE + (reading.header or 0)]]
    return counts.index(max(counts)) if max(counts) else None


def known_names(row: Sequence[str], reading: Reading) -> int:
    return len({*map(folded, row)} & {*map(folded, reading.types)}) if reading.replay else 0


def _stated_header(rows: Rows, reading: Reading, file: str) -> int | None:
    if reading.header is None:
        return None
    if reading.header > len(rows) or not filled(rows[reading.header - 1]):
        raise FeatError(f"row {reading.header} of {file} is empty", "check `read header=`")
    return reading.header - 1


def _guess_header(rows: Rows, file: str) -> int:
    at = first_full_row(rows)
    row, below = rows[at], [each for each in rows[at + 1 :] if filled(each)]
    if heads_values(row, below) or not _is_like_the_rest(row, below):
        return at
    shown = ", ".join(cell.strip() for cell in row[:5]) + ", …" * (len(row) > 5)
    raise FeatError(
        f"{file} seems to have no header: row {at + 1} is `{shown}`",
        f"name the columns with `read names=[a, b, ...]`, or take that row: `read header={at + 1}`",
    )


def first_full_row(rows: Rows) -> int:
    """The first row that is no title: it fills most of the columns that the table uses."""
    used = [(at, cells) for at, row in enumerate(rows) if (cells := filled(row))]
    later = used[len(used) // 2 :]
    width = len({*cells for _, cells in later})
    length = usual_length(rows)
    for at, cells in used:
        row = rows[at]
        is_comment = row[0].startswith("#") and len(row) < length
        is_preamble = len(row) < width and _is_set_apart(rows[at:], width)
        heads_an_index = (width, len(cells)) == (2, 1) and cells[0] == max(later[-1][1]) > 0
        if (2 * len(cells) > width or heads_an_index) and not (is_comment or is_preamble):
            return at
    return used[0][0]


def _is_set_apart(rows: Rows, width: int) -> bool:
    """Whether a blank line ends the short rows at the top."""
    return not filled(list(takewhile(lambda row: len(row) < width, rows))[-1])


def usual_length(rows: Rows) -> int:
    lengths = Counter(len(row) for row in reversed(rows) if filled(row))
    return lengths.most_common(1)[0][0] if lengths else 0


def heads_values(row: Sequence[str], below: Rows) -> bool:
    """Whether some word in the row stands above numbers or dates, as only a name would."""
    for at, cell in enumerate(row):
        if looks_like(cell) == "text":
            looks = [looks_like(each[at]) for each in below[:_GLANCE] if at < len(each)]
            if 2 * sum(look in _VALUES for look in looks) > len(looks) - looks.count("missing"):
                return True
    return False


def _is_like_the_rest(row: Sequence[str], below: Rows) -> bool:
    if values := [cell.strip() for cell in row if looks_like(cell) in _VALUES]:
        return not _are_years(values)
    recurring = [at for at in filled(row) if any(x[at : at + 1] == row[at : at + 1] for x in below)]
    return 2 * len(recurring) > len(filled(row)) > 1 and row not in below


def _are_years(values: Sequence[str]) -> bool:
    years = [int(each) for each in values if len(each) == 4 and each.isdecimal()]
    steps = {later - earlier for earlier, later in pairwise(years)}
    is_regular = steps == {1} or (len(steps) == 1 and len(years) > 2 and 0 not in steps)
    return len(years) == len(values) and is_regular and 1700 <= min(years) <= max(years) <= 2200


def _skipped(rows: Rows, file: str) -> list[str]:
    count = sum(1 for row in rows if filled(row))
    return [f"skipped {counted(count, 'row')} above the header of {file}"] if count else []


def _named(row: Sequence[str], data_from: int, notes: list[str], file: str) -> Header:
    names, places = [cell.strip() for cell in row], dict[str, int]()
    for at, name in enumerate(names):
        if name and places.setdefault(name, at) != at:
            raise FeatError(
                f"columns {places[name] + 1} and {at + 1} of {file} are both called `{name}`",
                "rename one; `read names=[...]` names them all, and with `header=1` replaces row 1",
            )
    unnamed = set()
    for at in (at for at, name in enumerate(names) if not name):
        names[at] = f"column_{at + 1}"
        while names[at] in places:
            names[at] += "_"
        unnamed.add(names[at])
    return Header(names, unnamed, data_from, notes)
