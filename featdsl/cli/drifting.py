"""`drift`."""

from __future__ import annotations

from pathlib import Path

import msgspec
import polars as pl
from rich import box
from rich.table import Table
from rich.text import Text

from featdsl import api
from featdsl.cli import terminal
from featdsl.cli.tables import cell
from featdsl.errors import FeatError, counted, listing
from featdsl.io.writing import write_stdout


def show_drift(pipeline: Path, data: Path, limit: float | None, as_json: bool) -> None:
    report = api.load(pipeline).drift(data, limit)
    drifted = report.filter("drifted")["column"]
    if as_json:
        write_stdout([msgspec.json.encode({"columns": report.to_dicts()}), b"\n"])
    else:
        terminal.out.print(_table(report))
        for name, levels in report.select("column", "unseen_levels").rows():
            if levels:
                more = ", ..." if len(levels) > 5 else ""
                terminal.show_text(f"unseen in `{name}`: {listing(levels[:5])}{more}")
    if drifted.is_empty():
        terminal.tell(f"no drift in {counted(report.height, 'input')}", "")
    elif limit is None:
        terminal.tell(f"drifted: {listing(drifted)}", "yellow")
    else:
        raise FeatError(f"the stability index is above {limit:g} for {listing(drifted)}")


def _table(report: pl.DataFrame) -> Table:
    table = Table("column", box=box.SIMPLE_HEAD, show_edge=False)
    for title in "psi", "missing before", "missing", "out of range", "unseen":
        table.add_column(title, justify="right")
    for row in report.iter_rows(named=True):
        shares = [row[name] for name in ("missing_before", "missing", "out_of_range", "unseen")]
        cells = [cell(row["column"]), Text(f"{row['psi']:.3f}"), *map(_percentage, shares)]
        table.add_row(*cells, style="bold yellow" if row["drifted"] else None)
    return table


def _percentage(share: float | None) -> Text:
    if share is None:
        return Text()
    return Text("<0.1%" if 0 < share < 0.001 else f"{share:.1%}")
