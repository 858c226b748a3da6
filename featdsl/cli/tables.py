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

_MOST_ROWS, _FIRST_ROWS, _WIDEST_CELL = 60, 5, 24


def cell(value: Any) -> Text:
    if value is None:
        return Text("·", "dim")
    if isinstance(value, list):
        return literal(", ".join(map(str, value)))
    return literal(f"{value:.6g}" if isinstance(value, float) else str(value).replace("\n", r"\n"))


def _table(frame: pl.DataFrame) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, caption_justify="left")
    for name, dtype in frame.schema.items():
        table.add_column(cell(name), justify="right" if dtype.is_numeric() else "left")
    return table


def result_table(result: Result, console: Console) -> Table:
    frame = result.table
    table = _table(frame)
    for row in frame.head(_MOST_ROWS).iter_rows():
        table.add_row(*map(cell, row))
    if frame.height > _MOST_ROWS:
        table.caption = f"and {frame.height - _MOST_ROWS:,} more; --json has them all"
    return table


def first_rows(frame: pl.DataFrame, console: Console) -> Table:
    """The first rows of as many columns as fit."""
    columns: list[list[Text]] = []
    room = console.width
    for column in frame.head(_FIRST_ROWS).iter_columns():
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
