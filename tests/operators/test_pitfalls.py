"""Small inputs that are easily got wrong in silence."""

import math

import polars as pl
import pytest

import featdsl
from tests.helpers import failure, notes, train

NAN = math.nan


@pytest.mark.parametrize(
    ("script", "given", "expected"),
    [
        ("scale x standard", [0.1, 0.1, 0.1], [0, 0, 0]),
        ("impute x with mean; scale x standard", [0.1, 0.1, 0.1, None], [0, 0, 0, 0]),
        ("scale x standard", [1e9 + 1, 1e9 + 2, 1e9 + 3], [-(1.5**0.5), 0, 1.5**0.5]),
        ("scale x standard", [1e-200, 2e-200, 3e-200], [-(1.5**0.5), 0, 1.5**0.5]),
        ("scale x standard", [1e200, 2e200, 3e200], [-(1.5**0.5), 0, 1.5**0.5]),
        ("scale x standard", [2**60 + 1, 2**60 + 2, 2**60 + 3], [-(1.5**0.5), 0, 1.5**0.5]),
        ("scale x robust", [2**63 - 3, 2**63 - 2, 2**63 - 1], [-1, 0, 1]),
        ("scale x minmax", [-(2**63), 0, 2**63 - 1], [0, 0.5, 1]),
        ("scale x minmax", [-1.7e308, 0, 1.7e308], [0, 0.5, 1]),
        ("scale x minmax", [0, 5e-324, 1e-323], [0, 0.5, 1]),
        ("scale x robust", [1, 2, 4, 10], [-2 / 3.75, -1 / 3.75, 1 / 3.75, 7 / 3.75]),
        ("scale x robust", [0, 0, 0, 0, 7], [0, 0, 0, 0, 7]),
        ("scale x maxabs", [-8, 2, 4], [-1, 0.25, 0.5]),
        ("scale x minmax", [1, math.inf, 3], [0, None, 1]),
        ("impute x with mean", [1, 2, None], [1, 2, 1.5]),
        ("impute x with mean", [2.0, NAN, None, 6.0], [2, 4, 4, 6]),
        (
            "impute x with mode",
            ["red", "blue", "red", "blue", None],
            ["red", "blue"] * 2 + ["blue"],
        ),
        ("impute x with constant value=1.5", [1, None], [1, 1.5]),
        ("derive x = x > 5", [1.0, NAN, 9.0], [False, None, True]),
        ("derive x = x + x", pl.Series([100], dtype=pl.Int8), [200]),
        ("derive x = -x", pl.Series([200], dtype=pl.UInt8), [-200]),
        ("derive x = x > 300", pl.Series([100], dtype=pl.Int8), [False]),
        ("derive x = x * x", [2**40], [2.0**80]),
        ("derive x = x % 10", [2**53 + 1], [3]),
        ("derive x = x - 9007199254740992", [2**53 + 1], [1]),
        ("derive x = x == 9007199254740993", [2**53, 2**53 + 1], [False, True]),
        ("derive x = x // 49", [49.0] * 1000, [1] * 1000),
        ("derive x = x % 49", [49.0] * 1000, [0] * 1000),
        ("derive x = 1 / (1 / x)", [0.0, 2.0], [None, 2]),
    ],
)
def test_values(script, given, expected):
    close = [pytest.approx(v, rel=1e-12, abs=0) if type(v) is float else v for v in expected]
    assert train(script, x=given)["x"].to_list() == close


@pytest.mark.parametrize("dtype", [pl.Null, pl.Float64, pl.String])
def test_nothing_to_learn_from_names_the_column(dtype):
    data = pl.DataFrame({"height": pl.Series([None] * 3, dtype=dtype)})
    assert "`height`" in failure("impute height with mean", data).cause


@pytest.mark.parametrize("colors", [["red", "blue", "green"], ["green", "blue", "red"]])
def test_row_order_does_not_pick_the_dropped_level(colors):
    assert train("onehot c drop_first", c=colors).columns == ["c_green", "c_red"]


def test_a_small_batch_gets_every_fitted_column():
    pipeline = featdsl.run("onehot c", pl.DataFrame({"c": ["red", "blue", None]})).pipeline
    batch = pipeline.transform(pl.DataFrame({"c": ["red", "pink"]}))
    assert batch.to_dict(as_series=False) == {
        "c_blue": [0, 0],
        "c_red": [1, 0],
        "c_missing": [0, 0],
    }


@pytest.mark.parametrize("name", ["*", "^a$"])
def test_a_name_is_not_a_pattern(name):
    columns = {"*": [2, 4], "^a$": [2, 4], "a": [2, 4]}
    assert train(f"scale `{name}` maxabs", **columns).to_dict(as_series=False) == columns | {
        name: [0.5, 1]
    }


def test_the_target_is_never_scaled_and_may_be_absent():
    run = featdsl.run(
        "scale * robust", pl.DataFrame({"a": [1, 2, 3], "target": [1.5, 9, 4]}, strict=False)
    )
    assert run.train["target"].to_list() == [1.5, 9, 4]
    assert run.pipeline.transform(pl.DataFrame({"a": [3]})).to_dicts() == [{"a": 1}]


def test_untouched_columns_come_out_as_they_went_in():
    data = pl.DataFrame(
        {
            "a": [1, 2],
            "small": pl.Series([NAN, 1], dtype=pl.Float32),
            "level": pl.Series(["u", "v"], dtype=pl.Enum(["v", "u"])),
            "nested": [[1], []],
        }
    )
    assert featdsl.run("scale a", data).train.drop("a").equals(data.drop("a"))


def test_rows_without_an_answer_are_counted():
    data = pl.DataFrame({"a": [1, 1, None, 1], "b": [0, 2, 0, 0]})
    assert "2 rows have no finite answer" in notes(featdsl.run("derive r = a / b", data))
    assert not notes(featdsl.run("derive r = if b == 0 then 0 else a / b", data))
