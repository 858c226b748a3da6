"""`drift`."""

from pathlib import Path

import msgspec
import polars as pl
from rich.text import Text

from featdsl import api
from featdsl.cli import terminal
from featdsl.cli.layout import Sheet, Strip
from featdsl.cli.tables import cell
from featdsl.errors import FeatError, counted, listing
from featdsl.io.writing import write_stdout


def show_drift(pipeline: Path, data: Path, limit: float | None, as_json: bool) -> None:
    report = api.load(pipeline).drift(data, limit)
    drifted = report.filter("drifted")["column"]
    if as_json:
        write_stdout([msgspec.json.encode({"columns": report.to_dicts()}), b"\n"])
    else:
        _table(report).show(terminal.out)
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


def _table(report: pl.DataFrame) -> Sheet:
    strips = [
        Strip(Text("column"), [cell(name) for name in report["column"]]),
        Strip(Text("psi"), [Text(f"{psi:.3f}") for psi in report["psi"]], "right"),
    ]
    for shares in report.select("missing_before", "missing", "out_of_range", "unseen"):
        title = Text(shares.name.replace("_", " "))
        strips.append(Strip(title, [_percentage(share) for share in shares], "right"))
    return Sheet(strips, row_styles=dict.fromkeys(report["drifted"].arg_true(), "bold yellow"))


def _percentage(share: float | None) -> Text:
    if share is None:
        return Text()
    return Text("<0.1%" if 0 < share < 0.001 else f"{share:.1%}")
