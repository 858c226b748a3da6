"""Charts follow from the kind of a result, so a plugin's method gets one with no code."""

from collections.abc import Callable

from featdsl.errors import FeatError, suggest
from featdsl.planner.results import Result
from featdsl.report.charts import bars, paths, points
from featdsl.report.charts.canvas import Chart
from featdsl.report.charts.confusion import confusion_matrix
from featdsl.report.tables import form_of

type Draw = Callable[[Result], Chart]


def charts_of(result: Result) -> dict[str, Draw]:
    """The charts that can be drawn of a result, by name, the chief one first."""
    form, details = form_of(result), result.details
    if form == "scores" and "predictions" in details:
        draw = confusion_matrix if len(details.get("classes", ())) else points.predicted_by_actual
        return {"predictions": draw}
    chief: dict[str, Draw] = {
        "importance": bars.importance,
        "curve": paths.score_by_size,
        "pruning": paths.pruning_path,
        "scores": bars.scores,
        "profile": bars.missing,
    }
    charts = {form: chief[form]} if form in chief else {}
    if form == "importance" and "shap" in details:
        charts["shap"] = points.shap_summary
    return charts


def plot(result: Result, chart: str | None) -> Chart:
    if not (charts := charts_of(result)):
        raise FeatError(f"the result of `{result.operator}` has no chart", "look at its `.table`")
    if chart is not None and chart not in charts:
        raise FeatError(f"this result has no chart `{chart}`", suggest(chart, charts, "charts"))
    return charts[chart or next(iter(charts))](result)
