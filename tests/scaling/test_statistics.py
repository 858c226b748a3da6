from unittest import mock

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from featdsl import FeatError
from featdsl.engine import memory, order
from featdsl.engine.in_memory import MemoryTable
from featdsl.engine.rows import EVERY_ROW
from featdsl.engine.statistics import Gather, Quantiles
from featdsl.engine.workers import merge_in_pairs
from featdsl.formulas import Input
from tests.scaling.parts import SHAPES, assert_same_answers, streamed, table

X = Input("x", pl.Float64())


@given(
    st.integers(0, 99),
    st.sampled_from([0, 1, 3, 50, 2000]),
    st.sampled_from(list(SHAPES)),
    st.lists(st.integers(0, 2000) | st.integers(0, 50), max_size=5),
)
def test_parts_give_the_answers_of_the_whole(seed, rows, shape, cuts):
    frame = table(seed, rows, shape)
    assert_same_answers(streamed(frame, cuts), MemoryTable(frame), frame)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("most_cells", [64, order.MOST_CELLS])
def test_quantiles_are_numpys_however_often_they_are_refined(shape, most_cells):
    frame, shares = table(0, 20_000, shape), [0.01, 0.25, 0.5, 0.75, 1]
    parts = streamed(frame, [10, 7000, 15_000])
    with mock.patch.object(order, "MOST_CELLS", most_cells):
        (found,) = parts.answer([(Quantiles(X, shares), EVERY_ROW)])
    np.testing.assert_allclose(found, np.nanquantile(frame["x"], shares), rtol=1e-14)
    assert parts.passes <= (2 if most_cells > 64 else 12)


def test_gathering_stops_before_it_starts_if_it_cannot_fit(monkeypatch):
    monkeypatch.setattr(memory, "_SURELY_FITS", 0)
    monkeypatch.setattr(memory, "available", lambda: 2_000_000)
    parts = streamed(table(0, 200_000), [100_000])
    with pytest.raises(FeatError, match=r"(?s)200,000 rows.* 5 MB, and 2 MB is free.*sample=N"):
        parts.answer([(Gather(X), EVERY_ROW)])
    ((few,),) = parts.answer([(Gather(X), X > 2)])
    assert 0 < len(few) < 10_000


@pytest.mark.parametrize("count", [1, 2, 3, 7, 8, 100])
def test_merging_keeps_the_order(count):
    assert merge_in_pairs(([at] for at in range(count)), list.__add__) == list(range(count))
