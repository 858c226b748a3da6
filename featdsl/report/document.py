"""The report: one page that holds all that it needs."""

from __future__ import annotations

from typing import Any

from featdsl.engine.rows import EVERY_ROW
from featdsl.engine.statistics import Tally
from featdsl.pipeline.lineage import lineage
from featdsl.pipeline.running import Replayed
from featdsl.planner.results import Run
from featdsl.report.columns import comparisons, gaps
from featdsl.report.findings import Finding, standings
from featdsl.report.markup import render
from featdsl.report.statements import accounts
from featdsl.version import __version__


def report_html(run: Run) -> str:
    sources = lineage(run.pipeline.fitted)
    read = {each.name for each in run.pipeline.fitted.program.inputs}
    return render(
        "report.html",
        **overview(run),
        gaps=gaps(run),
        comparisons=comparisons(run, sources),
        lineage=sources,
        unused=[name for name in run.training_rows.table.schema if name not in read],
        version=__version__,
    )


def overview(run: Run) -> dict[str, Any]:
    """What the report and a notebook both show of a run."""
    fitted = run.pipeline.fitted
    findings: dict[str, list[Finding]] = {}
    for step in run.steps:
        for finding in (Finding(result, step.text) for result in step.results):
            form = "table" if finding.form == "profile" else finding.form
            findings.setdefault(form, []).append(finding)
    return {
        "fitted": fitted,
        "title": _title(fitted.script, fitted.target),
        "notes": run.notes,
        "training_rows": _height(run.training_rows),
        "test_rows": run.test_rows and _height(run.test_rows),
        "inputs": len(run.training_rows.table.schema),
        "features": len(run.pipeline.columns) - len(fitted.roles),
        "findings": findings,
        "standings": standings(findings.get("importance", [])),
        "accounts": accounts(run),
    }


def _title(script: str, target: str | None) -> str:
    """The comment that a script opens with, if it does."""
    first = script.lstrip().partition("\n")[0]
    comment = first.lstrip("#").strip() if first.startswith("#") else ""
    return comment or (f"Features for {target}" if target else "Features")


def _height(rows: Replayed) -> int:
    (tally,) = rows.table.answer([(Tally(rows.program.rows), EVERY_ROW)])
    return int(tally[0]) if tally else 0
