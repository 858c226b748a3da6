"""What Jupyter shows: pieces of the report, each with the styles that it needs."""

from featdsl.pipeline.fitted import Fitted
from featdsl.pipeline.lineage import lineage
from featdsl.planner.results import Result, Run
from featdsl.report.columns import origins
from featdsl.report.document import overview
from featdsl.report.findings import Finding
from featdsl.report.markup import render


def run_html(run: Run) -> str:
    return render("run.html", **overview(run))


def result_html(result: Result) -> str:
    return render("result.html", finding=Finding(result, result.operator))


def pipeline_html(fitted: Fitted) -> str:
    return render("pipeline.html", fitted=fitted, origins=origins(lineage(fitted)))
