"""Passes over the data grow with the depth of a script, not its length."""

import cProfile
import pstats
import tracemalloc
from collections import Counter

import numpy as np
import polars as pl
import pytest

import featdsl
from featdsl.engine.in_memory import MemoryTable

DATA = pl.DataFrame({f"x{i}": np.arange(9.0) * (i + 1) for i in range(30)} | {"c": [*"abc"] * 3})
PROFILING = {"RowsAt": 1}  # the last pass samples the inputs for `drift`, and counts for the notes


@pytest.fixture
def passes(monkeypatch):
    """The kinds of statistic in each pass, with how many there are of each."""
    seen, answer = [], MemoryTable.answer

    def recording(table, queries):
        seen.append(Counter(type(each).__name__ for each, _ in queries))
        return answer(table, queries)

    monkeypatch.setattr(MemoryTable, "answer", recording)
    monkeypatch.setattr(MemoryTable, "streams", True)
    return seen


def test_independent_statements_share_passes(passes):
    script = "".join(f"impute x{i} with mean; scale x{i} robust;" for i in range(30))
    featdsl.run(script + "onehot c", DATA)
    assert passes[:-1] == [{"Mean": 30, "Counts": 1}, {"Quantiles": 30}]
    assert passes[-1].keys() == {"Tally", *PROFILING}


def test_nothing_is_learned_for_a_column_that_is_dropped(passes):
    run = featdsl.run("impute :numeric; scale * maxabs; keep x3", DATA)
    assert passes == [{"Mean": 1}, {"Extremes": 1}, PROFILING]
    assert run.train["x3"].to_list() == [i / 8 for i in range(9)]
    assert run.pipeline.inputs == ["x3"]


def wide(columns):
    return pl.DataFrame({f"x{i}": [0.0, 1.0, i] for i in range(columns)})


def calls(script, data):
    with cProfile.Profile() as profile:
        featdsl.run(script, data)
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize(
    "line", ["scale x{0}", "scale x0", "derive z{0} = x{0} * 2", "filter x{0} > -9; scale x{0}"]
)
def test_work_grows_in_step_with_columns_and_statements(line):
    def work(size):
        return calls("impute *\n" + "\n".join(map(line.format, range(size))), wide(size * 5))

    work(1)  # imports and caches
    assert work(80) < 4.4 * work(20)


def test_a_sum_of_many_columns_takes_room_in_step_with_them():
    def peak(size):
        data = wide(size)
        tracemalloc.start()
        try:
            featdsl.check(f"derive z = {' + '.join(data.columns)}\n", data)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(1000) < 6 * peak(250)
