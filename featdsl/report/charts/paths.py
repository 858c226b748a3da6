"""Scores along a search or a pruning path, with the chosen point marked."""

import math

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from featdsl.planner.results import Result
from featdsl.report.charts.canvas import ACCENT, FAINT, GREEN, MARK, MUTED, Chart, numbered, styled
from featdsl.report.text import compact, number

_MOST_MARKERS, _MOST_DECADES = 40, 4
_SCORES = {
    "train_score": ("train", FAINT),
    "test_score": ("test", GREEN),
    "cv_score": ("folds", ACCENT),
}


@styled()
def score_by_size(result: Result) -> Chart:
    sizes, scores = (result.table[name].cast(float).to_numpy() for name in ("k", "score"))
    order = np.argsort(sizes, kind="stable")
    chart = Chart(290, "Score against number of features")
    axes = chart.panel(left=62, top=26)
    reach = np.asarray(result.details.get("std"), float)
    if banded := (reach > 0).any():
        low, high = (scores - reach)[order], (scores + reach)[order]
        axes.fill_between(sizes[order], low, high, color=ACCENT, alpha=0.12, linewidth=0)
    marker = "o" if len(sizes) <= _MOST_MARKERS else ""
    axes.plot(sizes[order], scores[order], color=ACCENT, marker=marker, markersize=4.5)
    numbered(axes.xaxis, "number of features", ticks=8, whole=True)
    numbered(axes.yaxis, result.details.get("metric", "score") + (" ± std" if banded else ""))
    if (at := result.details.get("chosen")) is not None:
        _mark(axes, sizes[at], scores[at], f"chosen: {number(sizes[at])}")
    return chart


@styled()
def pruning_path(result: Result) -> Chart:
    table, chosen = result.table, result.details.get("chosen")
    alphas = table["alpha"].cast(float).to_numpy()
    chart = Chart(380, "Scores and impurity against alpha")
    upper, lower = chart.panel(left=62, bottom=150, top=48), chart.panel(left=62, top=248)
    upper.sharex(lower)
    upper.tick_params(labelbottom=False)
    for name, (label, color) in _SCORES.items():
        if table[name].count():
            upper.step(alphas, table[name].to_numpy(), where="post", color=color, label=label)
    chart.legend(handles=upper.lines, loc="upper right", ncols=3, columnspacing=1.2)
    lower.step(alphas, table["impurity"].to_numpy(), where="post", color=MUTED)
    numbered(upper.yaxis, "score")
    numbered(lower.yaxis, "impurity", ticks=4)
    chart.align_ylabels()
    _alpha_axis(lower, alphas, 0 if chosen is None else alphas[chosen])
    if chosen is not None:
        lower.axvline(alphas[chosen], color=MARK, linewidth=1, linestyle=(0, (3, 3)))
        _mark(upper, alphas[chosen], table["cv_score"][chosen], "chosen")
    return chart


def _alpha_axis(axes: Axes, alphas: NDArray[np.float64], chosen: float) -> None:
    """Alphas crowd near zero, so where they span decades the axis is logarithmic, but for 0."""
    positive = alphas[alphas > 0]
    if not len(positive) or positive.max() < 100 * positive.min():
        numbered(axes.xaxis, "alpha")
        return
    last = math.floor(math.log10(positive.max()))
    first = max(math.floor(math.log10(positive.min())), last - _MOST_DECADES)
    first = min(first, math.floor(math.log10(chosen))) if chosen > 0 else first
    axes.set_xscale("symlog", linthresh=10.0**first)
    ticks = [0, *(10.0**power for power in range(first, last + 1, 1 + (last - first) // 6))]
    axes.set_xticks(ticks, [compact(tick) for tick in ticks])
    axes.minorticks_off()
    axes.set_xlim(-0.15 * 10.0**first, positive.max() * 1.3)
    axes.set_xlabel("alpha, on a log scale")


def _mark(axes: Axes, x: float, y: float | None, label: str) -> None:
    axes.axvline(x, color=MARK, linewidth=1, linestyle=(0, (3, 3)))
    axes.plot(x, np.array(y, float), "o", color=MARK, markersize=9, mec="white", mew=1.5)
    axes.get_xlim()  # settles the limits, which the transforms below depend on
    across = (axes.transScale + axes.transLimits).transform((x, 0))[0]
    side = "right" if across > 0.85 else "center"
    axes.text(x, 1.03, label, transform=axes.get_xaxis_transform(), color=MARK, ha=side)
