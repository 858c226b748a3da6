"""Results and rows as terminal tables."""

from typing import Any

import polars as pl
from rich.console import Console
from rich.text import Text

from featdsl.cli.layout import Sheet, Strip, is_number, room_left
from featdsl.cli.terminal import literal
from featdsl.errors import counted
from featdsl.planner.results import Result

_MOST_ROWS, FIRST_ROWS, _WIDEST_CELL = 60, 5, 24
_NEAR, _SHORTEST_BAR, _LONGEST_BAR = 5, 5, 20


def cell(value: Any) -> Text:
    if value is None:
        return Text("null", "dim")
    if isinstance(value, list):
        return literal(", ".join(map(str, value)))
    return literal(f"{value:.6g}" if isinstance(value, float) else str(value).replace("\n", r"\n"))


def _shorten(text: Text, width: int) -> None:
    """With plain dots, which unlike Rich's ellipsis every console can print."""
    if text.cell_len > width and not is_number(text):
        text.truncate(width - 3, overflow="crop")
        text.append("...")


def _strip(column: pl.Series) -> Strip:
    cells = [cell(value) for value in column.to_list()]
    return Strip(cell(column.name), cells, "right" if column.dtype.is_numeric() else "left")


def result_table(result: Result, console: Console) -> Sheet:
    """Importance gets bars, and the row that a search or a pruning path chose gets a mark."""
    frame, chosen = result.table, result.details.get("chosen")
    shown = _rows_to_show(frame.height, chosen)
    strips = [_strip(column.gather(shown)) for column in frame if not _is_idle(column)]
    hidden = frame.height - len(shown)
    caption = f"and {hidden:,} more; --json has them all" if hidden else ""
    if result.kind == "importance" and (room := room_left(strips, console.width)) >= _SHORTEST_BAR:
        values = frame["importance"].gather(shown).to_list()
        strips.append(Strip(Text(), _bars(values, min(room, _LONGEST_BAR), console)))
    if chosen is None:
        return Sheet(strips, caption)
    strips.insert(0, Strip(Text(), [Text(">" if at == chosen else "") for at in shown]))
    room = max(_WIDEST_CELL, room_left(strips[:-1], console.width))
    for at, text in zip(shown, strips[-1].cells, strict=True):
        if at != chosen:  # a curve lists every feature in every row
            _shorten(text, room)
    return Sheet(strips, caption, {shown.index(chosen): "bold green"}, keys=2)


def _is_idle(column: pl.Series) -> bool:
    """A spread with no folds behind it, or a test score with no test rows."""
    return column.name in ("std", "test_score") and column.null_count() == len(column)


def _rows_to_show(count: int, chosen: int | None) -> list[int]:
    """The first; of a long curve, evenly spaced ones and those around the chosen row."""
    if chosen is None or count <= _MOST_ROWS:
        return list(range(min(count, _MOST_ROWS)))
    near = range(max(0, chosen - _NEAR), min(count, chosen + _NEAR + 1))
    return sorted({*range(0, count, count // (_MOST_ROWS // 3)), *near, count - 1})


def _bars(values: list[float], width: int, console: Console) -> list[Text]:
    longest = max([0, *values]) or 1
    eighths = [round(max(value, 0) / longest * 8 * width) for value in values]
    if console.options.ascii_only:
        return [Text("#" * round(length / 8), "cyan") for length in eighths]
    return [
        Text("█" * (length // 8) + " ▏▎▍▌▋▊▉"[length % 8].strip(), "cyan") for length in eighths
    ]


def first_rows(frame: pl.DataFrame, console: Console) -> Sheet:
    """The first rows of as many columns as fit."""
    strips: list[Strip] = []
    for strip in map(_strip, frame.head(FIRST_ROWS)):
        for each in strip.cells:
            _shorten(each, _WIDEST_CELL)
        if strips and strip.width > room_left(strips, console.width):
            break
        strips.append(strip)
    hidden = frame.width - len(strips)
    return Sheet(strips, f"and {counted(hidden, 'more column')}" if hidden else "")
