"""Results and rows as terminal tables."""

from __future__ import annotations

from typing import Any

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from featdsl.cli.terminal import literal
from featdsl.planner.results import Result

_MOST_ROWS, FIRST_ROWS, _WIDEST_CELL = 60, 5, 24
_NEAR, _LONGEST_BAR = 5, 20


def cell(value: Any) -> Text:
    if value is None:
        return Text("·", "dim")
    if isinstance(value, list):
        return literal(", ".join(map(str, value)))
    return literal(f"{value:.6g}" if isinstance(value, float) else str(value).replace("\n", r"\n"))


def _table(frame: pl.DataFrame, marked: bool = False) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, caption_justify="left")
    if marked:
        table.add_column(no_wrap=True)
    for name, dtype in frame.schema.items():
        table.add_column(cell(name), justify="right" if dtype.is_numeric() else "left")
    return table


def result_table(result: Result, console: Console) -> Table:
    """Importance gets bars, and the row that a search or a pruning path chose gets a mark."""
    frame, chosen = result.table, result.details.get("chosen")
    table, shown = _table(frame, marked=chosen is not None), _rows_to_show(frame.height, chosen)
    rows = [[cell(value) for value in frame.row(at)] for at in shown]
    if result.kind == "importance":
        table.add_column(no_wrap=True)
        for row, bar in zip(
            rows, _bars(frame["importance"][shown].to_list(), console), strict=True
        ):
            row.append(bar)
    if chosen is not None:
        for at, row in zip(shown, rows, strict=True):
            if at != chosen:  # a curve lists every feature in every row
                row[-1].truncate(max(_WIDEST_CELL, console.width - 28), overflow="ellipsis")
            row.insert(0, Text(">" if at == chosen else ""))
    for at, row in zip(shown, rows, strict=True):
        table.add_row(*row, style="bold green" if at == chosen else None)
    if hidden := frame.height - len(shown):
        table.caption = f"and {hidden:,} more; --json has them all"
    return table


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
            each.truncate(_WIDEST_CELL, overflow="ellipsis")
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
