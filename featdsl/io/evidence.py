"""What the cells of a column show of its type. Evidence from runs of rows adds up."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from featdsl.io.conventions import STYLES, Reading, Style
from featdsl.io.dates import read_dates, read_in_format, wider_time
from featdsl.io.values import NUMBERS, bare, looks_like, read_as, without, without_nan

_GLANCE = 20  # values, from which the type worth trying is chosen


@dataclass(frozen=True)
class Cell:
    text: str
    row: int
    file: Any = None

    def __str__(self) -> str:
        text = self.text if len(self.text) <= 40 else f"{self.text[:40]}…"
        return f"`{text}` in row {self.row:,} of {self.file}"


@dataclass
class Evidence:
    dtypes: dict[Style, pl.DataType] = field(default_factory=dict)  # what each style has given
    misfits: dict[Style, Cell] = field(default_factory=dict)  # the first that each cannot read
    torn: Cell | None = None  # a value that two styles read differently
    looks: Counter[str] = field(default_factory=Counter)  # of the values glanced at
    unquoted: bool = False  # in JSON, `"12"` is text unless the column also has a bare number

    def add(self, later: Evidence, file: Any, first_row: int) -> None:
        """Take in the evidence of later rows, which counts them from 0."""

        def placed(cell: Cell) -> Cell:
            return Cell(cell.text, first_row + cell.row, file)

        for style, cell in later.misfits.items():
            self.misfits.setdefault(style, placed(cell))
        for style, dtype in later.dtypes.items():
            if wider := _wider(self.dtypes.setdefault(style, dtype), dtype):
                self.dtypes[style] = wider
            else:
                self.misfits.setdefault(style, Cell(str(dtype), first_row, file))
        if later.torn and (self.torn is None or "," not in self.torn.text):
            self.torn = placed(later.torn)
        self.looks += later.looks
        self.unquoted |= later.unquoted


def _wider(one: pl.DataType, other: pl.DataType) -> pl.DataType | None:
    if one == other:
        return one
    if one.is_temporal():
        return wider_time(one, other)
    try:
        frames = [pl.DataFrame(schema={"x": dtype}) for dtype in (one, other)]
        return pl.concat(frames, how="vertical_relaxed").dtypes[0]
    except pl.exceptions.PolarsError:
        return None


type Readings = Mapping[Style, pl.Series]  # a column, in each style that reads all of it


def survey(cells: pl.Series, wanted: str | None, reading: Reading) -> tuple[Evidence, Readings]:
    """Try a run of cells in the styles of the wanted type, or else of the type that they look."""
    evidence = Evidence()
    if wanted == "text" or cells.null_count() == len(cells):
        return evidence, {}
    if cells.dtype != pl.String:
        if wanted in (None, _type_of(cells.dtype)):
            return _survey_typed(cells)
        cells = _spelled(cells)
    text = without(cells, reading.missing)
    glance = _glance(text, reading.date_format)
    if not glance:
        return evidence, {}
    evidence.looks.update(look for _, look in glance)
    type = wanted or evidence.looks.most_common(1)[0][0]
    for other in STYLES.keys() - {type}:
        misfit = next((cell for cell, look in glance if look != other), glance[0][0])
        evidence.misfits.update(dict.fromkeys(STYLES[other], misfit))
    if type not in STYLES:
        return evidence, {}
    styles = []
    for style in STYLES[type]:
        misfits = [c for c, _ in glance if style in NUMBERS and not NUMBERS[style].match(c.text)]
        if misfits:
            evidence.misfits[style] = misfits[0]
        else:
            styles.append(style)
    return evidence, _try_styles(text, styles, evidence, wanted is not None, reading)


def keep_decimal_points(cells: pl.Series, evidence: Evidence) -> None:
    """Where a file has numbers of its own, `1.234` beside a typed `2,5` is not in thousands."""
    is_open = Style.COMMA in evidence.dtypes.keys() - evidence.misfits
    if is_open and (fractions := cells.str.contains(r"^-?[0-9]+\.[0-9]+$")).any():
        evidence.misfits[Style.COMMA] = _first(cells, fractions)


def _try_styles(
    text: pl.Series, styles: list[Style], evidence: Evidence, loosely: bool, reading: Reading
) -> Readings:
    def fits(values: pl.Series) -> bool:
        return values.null_count() == text.null_count()

    if Style.DAY_FIRST in styles and fits(dates := read_dates(text, None, reading.date_format)):
        readings = dict.fromkeys(styles, dates)  # the usual case, in one pass
    else:
        text = bare(text)
        readings = {style: read_as(text, style, loosely, reading.date_format) for style in styles}
    for style, values in readings.items():
        evidence.dtypes[style] = values.dtype
        if not fits(values):
            evidence.misfits[style] = _first(text, values.is_null() & text.is_not_null())
    fitting = {style: values for style, values in readings.items() if fits(values)}
    if len(fitting) == 2 and (differing := pl.Series.ne_missing(*fitting.values())).any():
        with_comma = differing & text.str.contains(",", literal=True)
        evidence.torn = _first(text, with_comma if with_comma.any() else differing)
    return fitting


def _first(text: pl.Series, where: pl.Series) -> Cell:
    row = where.arg_true()[0]
    return Cell(text[row], row)


def _glance(text: pl.Series, date_format: str | None) -> list[tuple[Cell, str]]:
    """The first values that are not missing, and what each looks like."""

    def look_at(rows: Any, values: pl.Series) -> list[tuple[Cell, str]]:
        cells = [Cell(x.strip(), row) for row, x in zip(rows, values, strict=False) if x]
        return [(cell, look) for cell in cells if (look := looks_like(cell.text)) != "missing"]

    glance = look_at(range(_GLANCE), text.head(_GLANCE))
    if len(glance) < _GLANCE // 4 and len(text) > _GLANCE:
        rows = bare(text).is_not_null().arg_true().head(_GLANCE)
        glance = look_at(rows, text.gather(rows))
    if date_format and glance:
        dated = read_in_format(pl.Series([cell.text for cell, _ in glance]), date_format)
        glance = [(c, "date" if on else look) for (c, look), on in zip(glance, dated, strict=True)]
    return glance


def _type_of(dtype: pl.DataType) -> str:
    return "bool" if dtype == pl.Boolean else "number" if dtype.is_numeric() else "nested"


def _spelled(cells: pl.Series) -> pl.Series:
    nested = cells.dtype.is_nested()
    return (
        pl.Series([(x and str(x)) or None for x in cells.to_list()])
        if nested
        else cells.cast(pl.String)
    )


def _survey_typed(cells: pl.Series) -> tuple[Evidence, Readings]:
    """Cells that their file, or a quicker reader, has given a type."""
    type = _type_of(cells.dtype)
    row = 0 if cells[0] is not None else cells.is_not_null().arg_true()[0]
    first = Cell(str(cells[row : row + 1].to_list()[0]), row)
    evidence = Evidence(
        dtypes=dict.fromkeys(STYLES[type], cells.dtype),
        misfits={style: first for style in Style if style not in STYLES[type]},
        looks=Counter({type: min(_GLANCE, len(cells) - cells.null_count())}),
        unquoted=True,
    )
    return evidence, dict.fromkeys(STYLES[type], cells)


@dataclass(frozen=True)
class Spelling:
    """How the cells of a column become its values. With no style they are text."""

    dtype: pl.DataType
    style: Style | None = None

    def values(self, cells: pl.Series, reading: Reading, known: Readings) -> pl.Series:
        if self.style and self.style in known:
            cells = known[self.style]
        elif self.style and (cells.dtype == pl.String or not self._is_type_of(cells)):
            text = bare(without(cells.cast(pl.String), reading.missing))
            cells = read_as(text, self.style, True, reading.date_format)
        return without(without_nan(cells.cast(self.dtype)), reading.missing)

    def _is_type_of(self, cells: pl.Series) -> bool:
        return cells.dtype == pl.Null or self.style in STYLES[_type_of(cells.dtype)]
