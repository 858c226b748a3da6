"""Charts of sorted bars."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.transforms import blended_transform_factory
from numpy.typing import NDArray

from featdsl.planner.results import Result
from featdsl.report.charts.canvas import (
    BAR,
    FAINT,
    INK,
    MUTED,
    ROW,
    Chart,
    numbered,
    room_for,
    styled,
)
from featdsl.report.tables import by_importance
from featdsl.report.text import alike

MOST_BARS = 15


@styled()
def importance(result: Result) -> Chart:
    table = by_importance(result).head(MOST_BARS)
    errors = table.get_column("std", default=None)
    label = "importance" if errors is None or errors.is_null().all() else "importance ± std"
    label += of_how_many(table.height, result.table.height)
    return _bars(table["feature"], table["importance"], errors, label, "Importance by feature")


@styled()
def scores(result: Result) -> Chart:
    rows = result.table.head(MOST_BARS).rows(named=True)
    names = [*(row["metric"], "baseline") for row in rows]
    values = pl.Series([*(row["score"], row["baseline"]) for row in rows], dtype=pl.Float64)
    errors = pl.Series([*(row["std"], None) for row in rows], dtype=pl.Float64)
    colors = [BAR, FAINT] * len(rows)
    return _bars(pl.Series(names), values, errors, "score", "Scores beside the baseline", colors)


@styled()
def missing(result: Result) -> Chart:
    table = result.table.sort("missing", descending=True, maintain_order=True).head(MOST_BARS)
    label = "missing values" + of_how_many(table.height, result.table.height)
    return _bars(table["column"], table["missing"], None, label, "Missing values by column")


def of_how_many(shown: int, total: int) -> str:
    return f", top {shown} of {total:,}" if shown < total else ""


def _bars(
    names: pl.Series,
    values: pl.Series,
    errors: pl.Series | None,
    label: str,
    description: str,
    colors: Sequence[str] | None = None,
) -> Chart:
    chart = Chart(50 + ROW * len(names), description)
    texts = alike(values, 3)
    axes = chart.rows([str(name) for name in names], right=room_for(texts))
    places, lengths = np.arange(len(names)), _finite(values)
    colors = colors or [BAR if length > 0 else FAINT for length in lengths]
    axes.barh(places, lengths, 0.62, color=colors)
    if errors is not None and (reach := _finite(errors)).any():
        axes.hlines(places, lengths - reach, lengths + reach, INK, linewidth=1.1)
    axes.axvline(0, color=FAINT, linewidth=0.8)
    if not lengths.any():
        axes.set_xlim(0, 1)
    beside = blended_transform_factory(chart.transFigure, axes.transData)
    for place, text in enumerate(texts):
        axes.text(0.99, place, text, transform=beside, ha="right", va="center", c=MUTED)
    numbered(axes.xaxis, label, ticks=5, whole=values.dtype.is_integer())
    return chart


def _finite(values: pl.Series) -> NDArray[np.float64]:
    return np.nan_to_num(np.asarray(values.cast(pl.Float64), np.float64), posinf=0, neginf=0)
