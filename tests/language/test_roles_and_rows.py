import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import model_selection

import featdsl
from featdsl.planner import folds, shuffles
from tests.helpers import failure, notes, train

ROWS = pl.DataFrame({"row": range(100), "x": np.arange(100.0), "g": np.arange(100) // 7})
CLASSES = st.lists(st.integers(5, 30), min_size=2, max_size=4)


@given(CLASSES, st.sampled_from([0.2, 0.25, 0.5]), st.integers(0, 99))
def test_shuffles_are_scikit_learns(sizes, share, seed):
    y = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(sizes)), sizes))
    places = np.arange(len(y))
    for ours, labels in [
        (shuffles.shuffled_split(len(y), share, seed), None),
        (shuffles.stratified_split(y, share, seed), y),
    ]:
        theirs = model_selection.train_test_split(
            places, test_size=share, random_state=seed, stratify=labels
        )
        assert [side.tolist() for side in ours] == [side.tolist() for side in theirs]
    for ours, splitter in [
        (shuffles.shuffled_folds(len(y), 5, seed), model_selection.KFold),
        (shuffles.stratified_folds(y, 5, seed), model_selection.StratifiedKFold),
    ]:
        for fold, (_, scored) in enumerate(
            splitter(5, shuffle=True, random_state=seed).split(y, y)
        ):
            assert np.flatnonzero(ours == fold).tolist() == scored.tolist()


def test_a_split_keeps_groups_apart_as_scikit_learn_does():
    splitter = model_selection.GroupShuffleSplit(1, test_size=0.25, random_state=3)
    _, expected = next(splitter.split(ROWS, groups=ROWS["g"]))
    assert featdsl.run("split seed=3; group g", ROWS).test["row"].to_list() == expected.tolist()


def test_a_split_moves_forward_in_time_without_cutting_ties():
    run = featdsl.run("time g; split", ROWS.reverse())
    assert (run.train["g"].max(), run.test["g"].min(), run.test.height) == (10, 11, 23)


def test_a_huge_table_is_split_by_row_number(monkeypatch):
    monkeypatch.setattr(folds, "MOST_SHUFFLED", 10)
    many = pl.DataFrame({"row": range(20_000)})
    test = featdsl.run("split test=0.1", many).test
    assert test.height == pytest.approx(2000, rel=0.1)
    assert featdsl.run("split test=0.1", many.head(500)).test.equals(
        test.filter(pl.col("row") < 500)
    )


@pytest.mark.parametrize(
    ("script", "sizes"),
    [
        ("filter x < 40; split test=0.5", (20, 20, 100)),
        ("time row; split test=0.5; filter x % 2 == 0", (25, 50, 100)),
        ("time row; split test=0.5; filter x % 2 == 0 always", (25, 25, 50)),
        ("dedupe g; split test=0.2", (12, 3, 100)),
        ("time row; split test=0.5; dedupe g", (8, 50, 100)),
    ],
)
def test_which_rows_are_dropped_where(script, sizes):
    run = featdsl.run(script, ROWS)
    assert (run.train.height, run.test.height, run.pipeline.transform(ROWS).height) == sizes


def test_a_missing_condition_is_counted_apart():
    said = notes(featdsl.run("filter x > 1", pl.DataFrame({"x": [0, 1, None, 5]})))
    assert said == "dropped 2 rows\ndropped 1 row where the condition is missing"


@pytest.mark.parametrize(
    "script",
    [
        "scale *; derive half = a / 2; target y = a * b known=[b]",
        "scale *; derive y = a * b; derive half = a / 2; target y known=[b]",
    ],
)
def test_what_makes_the_target_is_no_feature(script):
    data = pl.DataFrame({"a": [1.0, 3.0], "b": [2.0, 4.0], "c": [0, 1]})
    run = featdsl.run(script.replace("scale *", "scale * except b"), data)
    assert run.train.to_dict(as_series=False) == {"b": [2, 4], "c": [-1, 1], "y": [2, 12]}
    assert "give the target away: `a`, `half`" in notes(run)
    assert run.pipeline.transform(data.drop("a")).columns == ["b", "c"]


def test_a_role_holds_above_its_statement_and_through_a_rename():
    output = train(
        "scale *; rename k to=key; id key; onehot g; group g", k=[1, 3], g=[5, 6], x=[1, 3]
    )
    assert output.row(0, named=True) == {"key": 1, "g": 5, "x": -1, "g_5": 1, "g_6": 0}


@pytest.mark.parametrize("script", ['scale target as="z"', "impute x by=target", "onehot target"])
def test_a_feature_from_the_target_is_a_leak(script):
    assert "leak" in failure(script, pl.DataFrame({"x": [1, None], "target": [0, 1]})).cause


@pytest.mark.parametrize(
    ("values", "script", "task"),
    [
        (["a", "b", "c"], "", "classification"),
        ([0.5, 1.5], "", "classification"),
        ([0.5, 1.0, 2.0], "", "regression"),
        (range(21), "", "regression"),
        (range(4), "", "task not settled"),
        (range(4), "split stratify", "classification"),
        (range(4), "model lasso", "regression"),
        (range(4), "target target task=regression", "regression"),
    ],
)
def test_the_task(values, script, task):
    data = pl.DataFrame({"target": list(values) * 5}).with_row_index()
    assert featdsl.run(script, data).notes[0] == f"target `target`: {task}"
