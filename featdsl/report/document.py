"""The report: one page that holds all that it needs."""

import re
from itertools import takewhile
from typing import Any

from featdsl.engine.rows import EVERY_ROW
from featdsl.engine.statistics import Tally
from featdsl.pipeline.lineage import lineage
from featdsl.pipeline.running import Replayed
from featdsl.planner.results import Run
from featdsl.report.columns import comparisons, gaps, origins
from featdsl.report.findings import Finding, standings
from featdsl.report.markup import render
from featdsl.report.statements import accounts
from featdsl.version import __version__


def report_html(run: Run) -> str:
    sources = lineage(run.pipeline.fitted)
    return render(
        "report.html",
        **overview(run),
        gaps=gaps(run),
        comparisons=comparisons(run, sources),
        origins=origins(sources),
        version=__version__,
    )


def overview(run: Run) -> dict[str, Any]:
    """What the report and a notebook both show of a run."""
    fitted = run.pipeline.fitted
    findings: dict[str, list[Finding]] = {}
    for step in run.steps:
        for finding in (Finding(result, step.text, step.notes) for result in step.results):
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
    """The first sentence of the comment that a script opens with, past any `# key: value`."""
    opening = takewhile(lambda line: line.startswith("#"), script.lstrip().splitlines())
    lines = [line.lstrip("#").strip() for line in opening]
    comment = " ".join(line for line in lines if not re.fullmatch(r"\w+: \S+", line))
    sentence = re.split(r"(?<=[.?!]) ", comment.strip())[0].removesuffix(".")
    return sentence or (f"Features for {target}" if target else "Features")


def _height(rows: Replayed) -> int:
    (tally,) = rows.table.answer([(Tally(rows.program.rows), EVERY_ROW)])
    return int(tally[0]) if tally else 0
