"""Charts with a point for each row. The points are pixels, so the file's size is bounded."""

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from numpy.typing import NDArray

from featdsl.planner.results import Result
from featdsl.report.charts.bars import MOST_BARS, of_how_many
from featdsl.report.charts.canvas import ACCENT, FAINT, MARK, MUTED, ROW, Chart, numbered, styled

_MOST_POINTS, _SWARM_BINS = 3_000, 60
_LOW_TO_HIGH = LinearSegmentedColormap.from_list("", [ACCENT, "#b9a9c4", MARK]).with_extremes(
    bad="#444444"
)


@styled()
def predicted_by_actual(result: Result) -> Chart:
    actual, predicted = (np.asarray(x, float) for x in result.details["predictions"]())
    label, total = "actual", len(actual)
    if total > _MOST_POINTS:
        sample = np.random.default_rng(0).choice(total, _MOST_POINTS, replace=False)
        actual, predicted = actual[sample], predicted[sample]
        label += f", for a sample of {_MOST_POINTS:,} of {total:,} rows"
    chart = Chart(300, "Predicted against actual")
    axes = chart.panel(left=62)
    opacity = 0.7 if len(actual) < 300 else 0.35
    axes.scatter(actual, predicted, 14, ACCENT, alpha=opacity, linewidths=0, rasterized=True)
    limits = *axes.get_xlim(), *axes.get_ylim()
    span = min(limits), max(limits)
    axes.plot(span, span, color=MUTED, linewidth=1, linestyle=(0, (3, 3)))
    axes.set(xlim=span, ylim=span)
    numbered(axes.xaxis, label)
    numbered(axes.yaxis, "predicted")
    return chart


@styled()
def shap_summary(result: Result) -> Chart:
    shap = result.details["shap"]
    values, features = np.asarray(shap["values"], float), np.asarray(shap["x"], float)
    top = np.argsort(-np.abs(values).mean(axis=0), kind="stable")[:MOST_BARS]
    chart = Chart(70 + ROW * len(top), "SHAP values by feature")
    axes = chart.rows([shap["features"][at] for at in top], top=28)
    axes.axvline(0, color=FAINT, linewidth=0.8, zorder=1)
    shown = values[:, top].T
    edges = np.histogram_bin_edges(shown, _SWARM_BINS)
    heights = [place + _swarm(np.digitize(row, edges)) for place, row in enumerate(shown)]
    colors = _LOW_TO_HIGH(np.concatenate([_standing(features[:, at]) for at in top]))
    axes.scatter(shown.ravel(), np.ravel(heights), 8, colors, linewidths=0, rasterized=True)
    # Among three or more classes there is no one expected value for a sign to be relative to.
    label = "mean |SHAP| over classes" if np.isnan(shap.get("expected", 0)).all() else "SHAP value"
    numbered(axes.xaxis, label + of_how_many(len(top), values.shape[1]), ticks=5)
    keys = {"low value": 0.0, "high value": 1.0}
    if np.isnan(features[:, top]).any():
        keys["no value"] = np.nan
    for label, standing in keys.items():
        axes.plot([], [], "o", color=_LOW_TO_HIGH(standing), markersize=6, label=label)
    chart.legend(loc="upper right", ncols=3, handletextpad=0, columnspacing=0.6)
    return chart


def _swarm(bins: NDArray[np.intp]) -> NDArray[np.float64]:
    """Offsets that pile up the points of each bin on either side of their row."""
    order = np.argsort(bins, kind="stable")
    layers = np.empty(len(bins))
    layers[order] = np.arange(len(bins)) - np.searchsorted(bins[order], bins[order])
    offsets: NDArray[np.float64] = np.ceil(layers / 2) * np.where(layers % 2, 1, -1)
    return offsets * 0.36 / max(np.abs(offsets).max(), 4)


def _standing(x: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each value's rank among the others, from 0 to 1, so that outliers take no colour away."""
    present = np.sort(x[~np.isnan(x)])
    ranks = (np.searchsorted(present, x) + np.searchsorted(present, x, "right")).astype(float)
    ranks[np.isnan(x)] = np.nan
    if not len(present) or present[0] == present[-1]:
        return np.where(np.isnan(x), np.nan, 0.5)
    scaled: NDArray[np.float64] = (ranks - np.nanmin(ranks)) / (np.nanmax(ranks) - np.nanmin(ranks))
    return scaled
