"""Frames as people hold them."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import featdsl
from tests.helpers import failure


@pytest.mark.parametrize(
    "dtype", [pl.Int8, pl.UInt8, pl.Int128, pl.Float32, pl.Decimal(10, 2)], ids=str
)
def test_every_kind_of_number_is_scaled_alike(dtype):
    frame = pl.DataFrame({"x": pl.Series([0, 25, None, 100]).cast(dtype)})
    run = featdsl.run("scale x minmax", frame.lazy())
    assert run.train["x"].to_list() == [0, 0.25, None, 1]
    assert_frame_equal(run.pipeline.transform(frame.lazy()).collect(), run.train)


@pytest.mark.parametrize("dtype", [pl.Enum(["b", "c", "a"]), pl.Categorical], ids=str)
def test_categories_are_text(dtype):
    frame = pl.DataFrame({"x": pl.Series(["b", "a"], dtype=dtype)})
    assert featdsl.run("onehot x", frame).train.to_dicts()[0] == {"x_a": 0, "x_b": 1}


def test_untouched_columns_pass_through():
    frame = pl.DataFrame(
        {
            "x": [1.0, 2.0],
            "list": [[1], None],
            "struct": [{"a": 1}, {"a": None}],
            "money": [Decimal("1.10"), None],
            "enum": pl.Series(["a", None], dtype=pl.Enum(["b", "a"])),
            "at": pl.Series([datetime(2024, 1, 1), None]).dt.replace_time_zone("Asia/Tokyo"),
        }
    )
    run = featdsl.run("scale x minmax", frame)
    for output in run.train, run.pipeline.transform(frame):
        assert_frame_equal(output.drop("x"), frame.drop("x"))


def test_a_pandas_frame_comes_back_with_its_index_and_values():
    frame = pd.DataFrame(
        {
            0: np.array([1, 3], "float32"),
            "id": pd.array([2**53 + 1, None], "Int64"),
            "on": pd.array([None, True], "boolean"),
            "level": pd.Categorical(["b", None]),
            "text": ["a", None],
            "at": pd.to_datetime(["2024-01-01 12:00", None]).tz_localize("Europe/Oslo"),
            "wait": [timedelta(hours=1), None],
        }
    ).set_axis(["r", "r"])
    output = featdsl.run("scale `0` minmax", frame).pipeline.transform(frame)
    assert output.pop("0").tolist() == [0, 1]
    pd.testing.assert_frame_equal(output, frame.drop(columns=0), check_column_type=False)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        (pd.Series([1, "a", np.nan]), ["1", "a", None]),
        (pd.Series([1, 2.5, None], dtype=object), [1, 2.5, None]),
        (pd.Series([True, np.nan]), [True, None]),
        (pd.Series([date(2024, 1, 2), None]), [date(2024, 1, 2), None]),
        (pd.Series([3, None], dtype="int64[pyarrow]"), [3, None]),
        (pd.Series([3, None], dtype="category"), [3, None]),
        (pd.to_datetime(["2024-01-01T02:00+02:00"]), [datetime(2024, 1, 1, tzinfo=UTC)]),
        (pd.to_datetime(["2024-01-01T05:30+05:30"]), [datetime(2024, 1, 1, tzinfo=UTC)]),
    ],
)
def test_pandas_columns(column, values):
    assert featdsl.run("keep x", pd.DataFrame({"x": column})).train["x"].to_list() == values


def test_what_is_no_table_is_refused():
    assert "called `1`" in failure("keep *", pd.DataFrame([[1, 2]], columns=[1, "1"])).cause
    assert "a list is not a table" in failure("keep *", [1]).cause
