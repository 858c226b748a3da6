"""Results and rows as terminal tables."""

from __future__ import annotations

from typing import Any

import polars as pl
from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

from featdsl.cli.terminal import literal
from featdsl.planner.results import Result

_MOST_ROWS, FIRST_ROWS, _WIDEST_CELL = 60, 5, 24
_NEAR, _LONGEST_BAR = 5, 20


def cell(value: Any) -> Text:
    if value is None:
        return Text("null", "dim")
    if isinstance(value, list):
        return literal(", ".join(map(str, value)))
    return literal(f"{value:.6g}" if isinstance(value, float) else str(value).replace("\n", r"\n"))


def _shorten(text: Text, width: int) -> None:
    """With plain dots, which unlike Rich's ellipsis every console can print."""
    if text.cell_len > width:
        text.truncate(width - 3, overflow="crop")
        text.append("...")


def _table(frame: pl.DataFrame, marked: bool = False) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, caption_justify="left")
    if marked:
        table.add_column(no_wrap=True, overflow="crop")
    for name, dtype in frame.schema.items():
        side: JustifyMethod = "right" if dtype.is_numeric() else "left"
        table.add_column(cell(name), justify=side, overflow="fold")
    return table


def result_table(result: Result, console: Console) -> Table:
    """Importance gets bars, and the row that a search or a pruning path chose gets a mark."""
    frame, chosen = result.table, result.details.get("chosen")
    frame = frame.drop(each.name for each in frame if _is_idle(each))
    table, shown = _table(frame, marked=chosen is not None), _rows_to_show(frame.height, chosen)
    rows = [[cell(value) for value in frame.row(at)] for at in shown]
    if result.kind == "importance":
        table.add_column(no_wrap=True, overflow="crop")
        for row, bar in zip(
            rows, _bars(frame["importance"][shown].to_list(), console), strict=True
        ):
            row.append(bar)
    if chosen is not None:
        for at, row in zip(shown, rows, strict=True):
            if at != chosen:  # a curve lists every feature in every row
                _shorten(row[-1], max(_WIDEST_CELL, console.width - 28))
            row.insert(0, Text(">" if at == chosen else ""))
    for at, row in zip(shown, rows, strict=True):
        table.add_row(*row, style="bold green" if at == chosen else None)
    if hidden := frame.height - len(shown):
        table.caption = f"and {hidden:,} more; --json has them all"
    return table


def _is_idle(column: pl.Series) -> bool:
    """A spread with no folds behind it, or a test score with no test rows."""
    return column.name in ("std", "test_score") and column.null_count() == len(column)


def _rows_to_show(count: int, chosen: int | None) -> list[int]:
    """The first; of a long curve, evenly spaced ones and those around the chosen row."""
    if chosen is None or count <= _MOST_ROWS:
        return list(range(min(count, _MOST_ROWS)))
    near = range(max(0, chosen - _NEAR), min(count, chosen + _NEAR + 1))
    return sorted({*range(0, count, count // (_MOST_ROWS // 3)), *near, count - 1})


def _bars(values: list[float], console: Console) -> list[Text]:
    longest = max([0, *values]) or 1
    eighths = [round(max(value, 0) / longest * 8 * _LONGEST_BAR) for value in values]
    if console.options.ascii_only:
        return [Text("#" * round(length / 8), "cyan") for length in eighths]
    return [Text("█" * (length // 8) + " ▏▎▍▌▋▊▉"[length % 8], "cyan") for length in eighths]


def first_rows(frame: pl.DataFrame, console: Console) -> Table:
    """The first rows of as many columns as fit."""
    columns: list[list[Text]] = []
    room = console.width
    for column in frame.head(FIRST_ROWS).iter_columns():
        cells = [cell(value) for value in column.to_list()]
        for each in cells:
            _shorten(each, _WIDEST_CELL)
        room -= 3 + max(each.cell_len for each in [cell(column.name), *cells])
        if room < 0 and columns:
            break
        columns.append(cells)
    table = _table(frame[:0, : len(columns)])
    for row in zip(*columns, strict=True):
        table.add_row(*row)
    if hidden := frame.width - len(columns):
        table.caption = f"and {hidden:,} more {'column' if hidden == 1 else 'columns'}"
    return table
