"""The confusion matrix."""

import numpy as np
from matplotlib.colors import LinearSegmentedColormap

from featdsl.formulas import spell
from featdsl.planner.results import Result
from featdsl.report.charts.canvas import (
    ACCENT,
    FAINT,
    INK,
    WASH,
    WIDTH,
    Chart,
    room_for,
    styled,
)
from featdsl.report.text import compact, shortened

_MOST_CLASSES, _LONGEST_LABEL = 10, 14
_SHADES = LinearSegmentedColormap.from_list("", [WASH, ACCENT])


@styled()
def confusion_matrix(result: Result) -> Chart:
    """Rows by actual and predicted class, shaded by their share of the actual class."""
    classes = result.details["classes"]
    actual, predicted = (np.asarray(x, np.intp) for x in result.details["predictions"]())
    sizes = np.bincount(actual, minlength=len(classes))
    shown = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_CLASSES])
    side = len(shown)
    places = np.full(len(classes), side)  # the classes not shown share one more place
    places[shown] = np.arange(side)
    pairs = np.bincount(places[actual] * (side + 1) + places[predicted], minlength=(side + 1) ** 2)
    counts = pairs.reshape(side + 1, side + 1)[:side, :side]
    shares = counts / np.maximum(sizes[shown, None], 1)

    labels = [shortened(spell(classes[at]), _LONGEST_LABEL) for at in shown]
    room = room_for(labels)
    upright = room * side > WIDTH - 36 - room
    bottom = 24 + (room if upright else 18)
    chart = Chart(bottom + 8 + min(290, 62 * side), "Confusion matrix")
    axes = chart.panel(left=24 + room, bottom=bottom)
    edges = np.arange(side + 1) - 0.5
    axes.pcolormesh(edges, edges, shares, cmap=_SHADES, vmin=0, vmax=1, ec="white", lw=2)
    for (row, column), count in np.ndenumerate(counts):
        color = "white" if shares[row, column] > 0.7 else INK if count else FAINT
        text, size = compact(int(count), 3), 15 if side <= 5 else 10
        axes.text(column, row, text, color=color, size=size, ha="center", va="center")
    axes.set_xticks(range(side), labels, color=INK, rotation=90 if upright else 0)
    axes.set_yticks(range(side), labels, color=INK)
    omission = f", for the {side} largest of {len(classes):,} classes" * (side < len(classes))
    axes.set(xlabel=f"predicted{omission}", ylabel="actual", ylim=(side - 0.5, -0.5))
    axes.grid(False)
    return chart
