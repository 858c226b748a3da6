"""Passes over the data grow with the depth of a script, not its length."""

import numpy as np
import polars as pl
import pytest

import featdsl
from featdsl.engine.table import Table

DATA = pl.DataFrame({f"x{i}": np.arange(9.0) * (i + 1) for i in range(30)} | {"c": [*"abc"] * 3})


@pytest.fixture
def passes(monkeypatch):
    """The statistics of each pass, but for the last, which only counts rows."""
    seen, answer = [], Table.answer

    def recording(table, queries):
        if learning := [each for each, _ in queries if type(each).__name__ != "Tally"]:
            seen.append(learning)
        return answer(table, queries)

    monkeypatch.setattr(Table, "answer", recording)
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
