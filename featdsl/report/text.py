"""Numbers and names, at a length that the eye can take in."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import accumulate
from typing import Any

from rich.cells import cell_len, chop_cells

NOTHING = "·"
_MOST_LISTED, _LONGEST_VALUE = 8, 200


def number(value: float | None, digits: int = 4) -> str:
    """So many significant digits, though a whole part is never rounded short of a trillion."""
    if value is None or math.isnan(value):
        return NOTHING
    whole = isinstance(value, int) or 10**digits / 10 <= abs(value) < 1e12
    return _signed(f"{value:,.0f}" if whole else f"{value:.{digits}g}")


def alike(values: Iterable[float | None], digits: int = 4, by: float | None = None) -> list[str]:
    """Numbers to compare, with the decimals that give `by`, or else the largest, so many digits."""
    values = list(values)
    size = abs(by or max((abs(x) for x in values if x and math.isfinite(x)), default=0))
    if not 1e-4 <= size < 1e12:
        return [number(value, digits) for value in values]
    decimals = max(0, digits - 1 - math.floor(math.log10(size)))
    return [
        _signed(f"{x:z,.{decimals}f}") if isinstance(x, float) and math.isfinite(x) else number(x)
        for x in values
    ]


def compact(value: float, digits: int = 10) -> str:
    """A number for an axis: `250k`, `1.5M`."""
    for unit, suffix in ((1e12, ""), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= max(unit, 1e4):
            return _signed(f"{value / unit if suffix else value:.{digits}g}{suffix}")
    return _signed(f"{value:.{max(digits, 4) if abs(value) >= 1e3 else digits}g}")


def _signed(text: str) -> str:
    return "0" if text == "-0" else text.replace("-", "−")


def percent(share: float) -> str:
    """A share, which reads as none or as all only if it is so."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}".replace(".0%", "%")


def shortened(name: str, width: int) -> str:
    """A name on one line of this many cells. Its middle goes, since names differ at their ends."""
    name = " ".join(name.split())
    if cell_len(name) <= width:
        return name
    start = chop_cells(name[:width], width // 2)[0]
    end = chop_cells(name[::-1][:width], (width - 1) // 2)[0][::-1]
    return f"{start}…{end}"


def fitting(names: Sequence[str], room: int) -> int:
    """How many of the names fit in so many characters, with space between; at least one."""
    ends = accumulate(len(name) + 3 for name in names[:room])
    return max(1, sum(end <= room for end in ends))


def cell(value: Any) -> str:
    """Any value of a table."""
    match value:
        case bool():
            return str(value).lower()
        case None | int() | float():
            return number(value)
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
        case list():
            more = len(value) - _MOST_LISTED
            listed = ", ".join(map(cell, value[:_MOST_LISTED]))
            return f"{listed} and {more:,} more" if more > 0 else listed
    return shortened(str(value), _LONGEST_VALUE)
