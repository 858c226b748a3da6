"""The figure that every chart is drawn on, and its look.

Margins are reckoned from the lengths of labels, since a layout engine would draw twice.
"""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len

from featdsl.report.text import compact, shortened

# The same as in style.css.
INK, MUTED, FAINT, RULE = "#1b2330", "#5f6b7c", "#aab3c2", "#e6e9ef"
ACCENT, WASH, MARK, GREEN = "#2f5fd0", "#eef3fd", "#d9631e", "#14907f"
BAR = "#7fa1ee"  # light enough for an error bar to show on it

WIDTH = 440  # all lengths are in points
ROW = 22
_CELL, _LONGEST_LABEL = 6.7, 28
# matplotlib's own font has no Japanese, Korean or Chinese. These come with common systems.
_EAST_ASIAN = (
    *("Noto Sans CJK JP", "Noto Sans JP", "Noto Sans KR", "Hiragino Sans", "Apple SD Gothic Neo"),
    *("Yu Gothic", "Malgun Gothic", "Microsoft YaHei", "IPAexGothic", "NanumGothic"),
)


class Chart(Figure):
    """A figure that displays in a notebook without pyplot."""

    def __init__(self, height: float, description: str) -> None:
        super().__init__(figsize=(WIDTH / 72, height / 72))
        self.height = height
        self.set_label(description)

    def panel(self, left: float, bottom: float = 42, top: float = 8, right: float = 12) -> Axes:
        """Axes with these margins."""
        width, height = WIDTH - left - right, self.height - bottom - top
        return self.add_axes(
            (left / WIDTH, bottom / self.height, width / WIDTH, height / self.height)
        )

    def rows(self, names: Sequence[str], **margins: float) -> Axes:
        """Axes with a row for each name, from the top down."""
        labels = [shortened(name, _LONGEST_LABEL) for name in names]
        axes = self.panel(room_for(labels), **margins)
        axes.set_yticks(range(len(labels)), labels, color=INK)
        axes.set_ylim(len(labels) - 0.4, -0.6)
        axes.grid(False, axis="y")
        return axes

    def svg(self) -> str:
        """The chart as an element of a page. Text stays text, so the browser's fonts draw it."""
        buffer = io.StringIO()
        with styled(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|.*does not support .* natively")
            blank = dict.fromkeys(["Creator", "Date", "Format", "Type"])
            self.savefig(buffer, format="svg", dpi=160, metadata=blank)
        element = buffer.getvalue().partition("<svg")[2]
        return f'<svg class="chart" role="img" aria-label="{self.get_label()}"{element}'

    def _repr_html_(self) -> str:
        return self.svg()


def room_for(labels: Sequence[str]) -> float:
    """The margin that these labels need. Capitals are wider."""
    widths = [cell_len(label) + sum(map(str.isupper, label)) / 4 for label in labels]
    return 14 + _CELL * max(widths, default=0)


def numbered(axis: Axis, label: str, ticks: int = 6, whole: bool = False) -> None:
    axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1))
    axis.set_major_formatter(lambda value, _: compact(value))
    axis.set_label_text(label)


@contextmanager
def styled() -> Iterator[None]:
    """The look of every chart, whatever the user's own settings are."""
    with style.context(["default", _settings()]):
        yield


@cache
def _settings() -> dict[str, Any]:
    installed = {font.name for font in fontManager.ttflist}
    return {
        "font.family": ["DejaVu Sans", *(name for name in _EAST_ASIAN if name in installed)],
        "font.size": 11.5,
        "text.color": INK,
        "text.parse_math": False,  # a `$` in a name is no formula
        "svg.fonttype": "none",
        "svg.hashsalt": "featdsl",  # the same run gives the same file
        "axes.axisbelow": True,
        "axes.edgecolor": FAINT,
        "axes.grid": True,
        "axes.labelcolor": MUTED,
        "axes.labelpad": 7,
        "grid.color": RULE,
        "legend.frameon": False,
        "legend.borderaxespad": 0,
        "legend.handlelength": 1.2,
        "lines.linewidth": 1.8,
        **{f"axes.spines.{side}": False for side in ("top", "right", "left", "bottom")},
        **{f"{axis}tick.labelcolor": MUTED for axis in "xy"},
        **{f"{axis}tick.major.size": 0 for axis in "xy"},
        **{f"{axis}tick.major.pad": 6 for axis in "xy"},
    }
