from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from sklearn import preprocessing
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split

import featdsl
from tests.helpers import failure, notes, real, train

TABLES = [("palmerpenguins", "penguins"), ("modeldata", "credit_data"), ("ggplot2", "msleep")]
SCALERS = {
    "standard": preprocessing.StandardScaler,
    "minmax": preprocessing.MinMaxScaler,
    "maxabs": preprocessing.MaxAbsScaler,
    "robust": preprocessing.RobustScaler,
}


def assert_equals_reference(script, data, *steps):
    run = featdsl.run(f"split test=0.3 seed=1; {script}", data)
    sides = [
        data[np.sort(rows)].to_pandas()
        for rows in train_test_split(range(len(data)), test_size=0.3, random_state=1)
    ]
    for step in steps:
        step.fit(sides[0])
        sides = [step.transform(side) for side in sides]
    np.testing.assert_allclose(run.train.to_numpy(), sides[0], rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(run.test.to_numpy(), sides[1], rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("source", TABLES)
@pytest.mark.parametrize("scaler", SCALERS)
@pytest.mark.parametrize("fill", ["mean", "median", "mode"])
def test_imputing_and_scaling_equal_scikit_learn(source, fill, scaler):
    imputer = SimpleImputer(strategy=fill.replace("mode", "most_frequent"))
    numbers = real(*source).select(pl.selectors.numeric())
    assert_equals_reference(
        f"impute * with {fill}; scale * {scaler}", numbers, imputer, SCALERS[scaler]()
    )


@pytest.mark.parametrize("source", TABLES)
def test_encoding_equals_scikit_learn(source):
    texts = real(*source).select(pl.selectors.string())
    onehot = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    assert_equals_reference("onehot *", texts, onehot)
    ordinal = preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
    assert_equals_reference("ordinal * levels=sorted", texts, ordinal)


def test_small_published_tables():
    assert train("impute A,C with mean", A=[5, 7, 3], C=[7, 4, None])["C"][-1] == 5.5
    colors = train("onehot color drop_first", color=["green", "red", "blue"])
    assert colors.to_dict(as_series=False) == {"color_green": [1, 0, 0], "color_red": [0, 1, 0]}
    assert colors.dtypes == [pl.UInt8] * 2
    data = pl.DataFrame({"size": ["M", "L", "XL"], "classlabel": ["class2", "class1", "class2"]})
    run = featdsl.run(
        "ordinal size levels={M: 1, L: 2, XL: 3}; ordinal classlabel", data, "classlabel"
    )
    assert run.train.to_dict(as_series=False) == {"size": [1, 2, 3], "classlabel": [1, 0, 1]}
    assert run.pipeline.inverse_transform(run.train).equals(data)


def test_imputing_by_groups_falls_back_on_the_overall_value():
    data = pl.DataFrame({"g": [*"aabb", "c"], "h": [1, 1, 1, 1, 2], "x": [1, None, 5, 9, None]})
    run = featdsl.run("impute x with mean by=[g, h] indicator", data)
    assert run.train["x"].to_list() == [1, 1, 5, 9, 5]
    assert run.train["x_was_missing"].to_list() == [0, 1, 0, 0, 1]
    new = pl.DataFrame({"g": ["b", "b"], "h": [1, 2], "x": [None, None]})
    assert run.pipeline.transform(new)["x"].to_list() == [7, 5]


def test_wildcards_leave_indicators_alone():
    columns = {"c": ["a", "b"], "x": [0, 4]}
    assert train("onehot c; scale *", **columns).row(0) == (-1, 1, 0)
    assert train("onehot c; scale *, :bool", **columns).row(0) == (-1, 1, -1)


def test_unseen_levels_are_named_or_refused():
    known, new = pl.DataFrame({"c": ["a", "b"]}), pl.DataFrame({"c": ["a", "z", "z", None]})
    assert "2 test rows have an unseen level of `c`: `z`" in notes(
        featdsl.run("onehot c", known, test=new)
    )
    strict = featdsl.run("onehot c unseen=error", known).pipeline
    for attempt in (lambda: strict.transform(new), lambda: strict.transform(new.lazy()).collect()):
        with pytest.raises(featdsl.FeatError, match="unseen level of `c`: `z`"):
            attempt()


def test_new_names_never_merge():
    assert (
        "two columns called `c_missing`"
        in failure("onehot c", pl.DataFrame({"c": ["missing", None]})).cause
    )
    assert (
        "already a column `c_a`"
        in failure("onehot c", pl.DataFrame({"c": ["a"], "c_a": [1]})).cause
    )


def test_shaping_keeps_places():
    script = "id k; derive a = a + 1; derive z = 0; rename b to=c; keep z, c, a"
    assert train(script, a=[1], b=[2], k=[3], d=[4]).to_dicts() == [
        {"a": 2, "c": 2, "k": 3, "z": 0}
    ]


@pytest.mark.parametrize(
    ("options", "given", "expected"),
    [
        ("number", [" 1.5", "", None], [1.5, None, None]),
        ("number invalid=missing", ["1", "many"], [1, None]),
        ("text", [1.0, 2.5], ["1", "2.5"]),
        ("bool", ["Yes", "false"], [True, False]),
        ("bool", [1, 0], [True, False]),
        ("date", ["2024-02-01"], [date(2024, 2, 1)]),
        ('date format="%d/%m/%Y %H:%M"', ["01/02/2024 10:30"], [datetime(2024, 2, 1, 10, 30)]),
    ],
)
def test_cast(options, given, expected):
    assert train(f"cast x with {options}", x=given)["x"].to_list() == expected


def test_a_value_that_will_not_cast_is_the_error_reported():
    assert "`many`" in failure("cast x with number; scale x", pl.DataFrame({"x": ["many"]})).cause


def test_profile():
    data = pl.DataFrame({"x": [1.0, 3.0, float("nan")], "c": ["b", "a", "a"]})
    assert featdsl.run("profile", data).results[0].table.rows() == [
        ("x", "numeric", 1, 2, "1", "3", 2.0, 1.0),
        ("c", "text", 0, 2, "a", "b", None, None),
    ]
