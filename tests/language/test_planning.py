"""Passes over the data grow with the depth of a script, not its length."""

import cProfile
import pstats
import tracemalloc

import numpy as np
import polars as pl
import pytest

import featdsl
from featdsl.engine.in_memory import MemoryTable

DATA = pl.DataFrame({f"x{i}": np.arange(9.0) * (i + 1) for i in range(30)} | {"c": [*"abc"] * 3})


@pytest.fixture
def passes(monkeypatch):
    """The statistics of each pass, but for the last, which only counts rows."""
    seen, answer = [], MemoryTable.answer

    def recording(table, queries):
        if learning := [each for each, _ in queries if type(each).__name__ != "Tally"]:
            seen.append(learning)
        return answer(table, queries)

    monkeypatch.setattr(MemoryTable, "answer", recording)
    return seen


def test_independent_statements_share_passes(passes):
    script = "".join(f"impute x{i} with mean; scale x{i} robust;" for i in range(30))
    featdsl.run(script + "onehot c", DATA)
    assert [len(each) for each in passes] == [31, 30]


def test_nothing_is_learned_for_a_column_that_is_dropped(passes):
    run = featdsl.run("impute :numeric; scale * maxabs; keep x3", DATA)
    assert [len(each) for each in passes] == [1, 1]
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
