import math
import random
from datetime import UTC, date, datetime

import polars as pl
import pytest

import featdsl
from tests.helpers import train

ROW = pl.DataFrame(
    {
        "a": [7],
        "b": [-2.5],
        "s": [" Ab "],
        "gap": pl.Series([None], dtype=pl.Float64),
        "d": [date(2024, 3, 1)],
        "t": pl.Series([datetime(2024, 3, 1, 23, tzinfo=UTC)]).dt.convert_time_zone("Asia/Tokyo"),
    }
)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("1 + 2 * 3 - 4 / 8", 6.5),
        ("-a ** 2", -49),
        ("2 ** 3 ** 2", 512),
        ("2 ** -1", 0.5),
        ("a // -2", -4),
        ("-7 % 3", 2),
        ("b // 2", -2),
        ("b % 2", 1.5),
        ("a // 0", None),
        ("log(b)", None),
        ("exp(1000)", None),
        ("round(b)", -2),
        ("round(1234.567, 2) + round(1250, -2)", 2434.57),
        ("floor(b) + ceil(b) + abs(b)", -2.5),
        ("sqrt(a + 2) + log1p(0) + sin(0) + cos(0) + log(a)", 4 + math.log(7)),
        ("min(a, b, 0) + max(a, 9)", 6.5),
        ("max(a, gap)", None),
        ("coalesce(gap, null, a)", 7),
        ("is_missing(gap) and not is_missing(a)", True),
        ("gap > 0 or a > 0", True),
        ("gap > 0 and a > 0", None),
        ("if gap > 0 then 1 else 0", None),
        ('if a < 5 then "low" else if a < 9 then "mid" else "high"', "mid"),
        ("a in [1, 7.0]", True),
        ("b not in [-2.5]", False),
        ("gap in [1]", None),
        ("(a > 1) + true", 2),
        ("concat(lower(trim(s)), upper('c'), a, length(s))", "abC74"),
        ('contains(s, ".")', False),
        ('days_between(date("2024-02-01"), d)', 29),
        ('d >= "2024-03-01"', True),
        ('t > "2024-03-02"', True),
        ("date(t)", date(2024, 3, 2)),
    ],
)
def test_value(formula, expected):
    run = featdsl.run(f"derive y = {formula}", ROW)
    for frame in (run.train, run.pipeline.transform(ROW.lazy()).collect()):
        assert frame["y"].to_list() == pytest.approx([expected])


def test_long_formulas_and_scripts_need_no_recursion(tmp_path):
    script = f"derive x = {' + '.join(['x'] * 1500)}\n" + "derive x = x + 1\n" * 1100
    featdsl.run(script, pl.DataFrame({"x": [1.0]})).pipeline.save(tmp_path / "long.json")
    assert featdsl.load(tmp_path / "long.json").transform(pl.DataFrame({"x": [2.0]})).item() == 4100


@pytest.mark.parametrize("count", [64, 65, 66, 333])
def test_a_long_chain_keeps_its_signs(count):
    signs = random.Random(count).choices([1, -1], k=count - 1)
    terms = "".join(f" {'+-'[sign < 0]} x * {at}" for at, sign in enumerate(signs, 2))
    expected = 1 + sum(sign * at for at, sign in enumerate(signs, 2))
    assert train(f"derive x = x{terms}", x=[1.0]).item() == expected


def test_a_code_keeps_its_leading_zeros():
    script = "impute zip with constant value=007; ordinal zip levels=[7, 07, 007]"
    assert train(script, zip=["7", "07", None])["zip"].to_list() == [0, 1, 2]


def test_a_value_is_read_as_its_option_needs():
    script = 'onehot c drop_first=True; scale x "minmax" as=2020; ordinal t levels=[True, None]'
    output = train(script, c=["a", "b"], x=[3, 5], t=["None", "True"])
    assert output.row(1, named=True) == {"x": 5, "t": 0, "c_b": 1, "2020": 1}


@pytest.mark.parametrize(
    ("script", "kept"),
    [
        ("keep mean, with", ["mean", "with"]),
        ("keep 価格, Sepal.Length, कीमत", ["価格", "Sepal.Length", "कीमत"]),
        ("keep `dark red`*  # a comment; with a semicolon", ["dark red 1"]),
        ("keep *.L*,\n  me*", ["mean", "Sepal.Length"]),
        ("keep :text except except", ["order"]),
        (";; keep order;", ["order"]),
        ("filter order == 'o' or false; keep ORDER", ["order"]),
    ],
)
def test_naming_columns(script, kept):
    numbers = dict.fromkeys(["mean", "with", "価格", "Sepal.Length", "कीमत", "dark red 1"], (1,))
    assert train(script, **numbers, order=["o"], **{"except": ["e"]}).columns == kept
