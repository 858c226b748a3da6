"""Tables cut into parts, and statistics to ask of them."""

from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal, assert_series_equal

from featdsl.engine.groups import Counts, GroupMedians, GroupMoments, GroupSums, Mode
from featdsl.engine.rows import EVERY_ROW, draw
from featdsl.engine.statistics import Extremes, Gather, Mean, Moments, Quantiles, Tally
from featdsl.engine.streaming import Parts, StreamedTable
from featdsl.formulas import Input
from featdsl.io.datasets import Loaded

SHAPES = {
    "normal": lambda random, rows: random.normal(size=rows),
    "skewed": lambda random, rows: random.lognormal(0, 30, rows) * random.choice([-1, 1], rows),
    "tied": lambda random, rows: random.choice([-0.0, 0.0, 0.1, 7.0], rows),
    "spiked": lambda random, rows: np.where(
        random.random(rows) < 0.7, 1.0, random.normal(1, 1e-5, rows)
    ),
    "offset": lambda random, rows: 1e3 + random.random(rows),
    "constant": lambda random, rows: np.full(rows, 0.1),
}


def table(seed, rows, shape="normal"):
    random = np.random.default_rng(seed)
    x = SHAPES[shape](random, rows)
    x[random.random(rows) < 0.1] = np.nan
    return pl.DataFrame(
        {
            "x": x,
            "n": random.integers(-5, 5000, rows),
            "color": [["red", "green", "blue", None][i] for i in random.integers(0, 4, rows)],
            "target": random.integers(0, 2, rows),
        },
        schema_overrides={"color": pl.String},
    )


def cut(frame, cuts):
    edges = [0, *sorted(min(each, frame.height) for each in cuts), frame.height]
    return [frame[start:end] for start, end in pairwise(edges)]


def streamed(frame, cuts, **options):
    return StreamedTable(
        Parts(frame.schema, [Loaded(each) for each in cut(frame, cuts)]), **options
    )


def queries(frame):
    x, n, color, _ = (Input(name, dtype) for name, dtype in frame.schema.items())
    exact = [
        Quantiles(x, [0, 0.25, 0.5, 0.999, 1]),
        Quantiles(n, np.linspace(0, 1, 50)),
        Extremes(x),
        Counts(color, n > 9),
        Mode(n, [color]),
        GroupMedians(x, [color]),
        Tally(n > 9, color),
        Gather(x, color, x),
    ]
    close = [Mean(x), Moments(x), GroupMoments(x, [color]), GroupSums(x, [color])]
    return [
        [(s, rows) for s in each for rows in (EVERY_ROW, draw(1) < 0.5)] for each in (exact, close)
    ]


def assert_same_answers(left, right, frame):
    scale = frame["x"].fill_nan(None).abs().max() or 1.0
    for asked, tolerance in zip(queries(frame), (0, 1e-12), strict=True):
        for ours, theirs in zip(left.answer(asked), right.answer(asked), strict=True):
            if isinstance(ours, pl.DataFrame):
                assert_frame_equal(ours, theirs, rel_tol=tolerance, abs_tol=tolerance * scale)
            elif isinstance(ours, list) and isinstance(ours[0], pl.Series):
                for pair in zip(ours, theirs, strict=True):
                    assert_series_equal(*pair, check_names=False, check_exact=True)
            elif tolerance and ours is not None:
                assert ours == pytest.approx(theirs, rel=tolerance, abs=tolerance * 1e-3 * scale)
            else:
                assert ours == theirs
