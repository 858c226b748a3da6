import gc
import json
import math
import weakref
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import featdsl
from featdsl.io import parquet
from featdsl.pipeline import opening
from featdsl.pipeline.saving import encode
from tests.helpers import command, real, wine
from tests.scaling import parts


def fit(data, script=""):
    return featdsl.run(script, data).pipeline


def drifted(pipeline, data):
    return pipeline.drift(data).filter("drifted")["column"].to_list()


def compared(before, after):
    return fit(pl.DataFrame({"x": before})).drift(pl.DataFrame({"x": after})).row(0, named=True)


@pytest.mark.parametrize(
    ("table", "script", "shifted"),
    [
        (wine, "split; scale *", "alcohol"),
        (lambda: real("palmerpenguins", "penguins"), "dropna *; onehot island", "bill_depth_mm"),
        (lambda: real("ggplot2", "diamonds"), "filter price > 2000; split", "depth"),
    ],
)
def test_quiet_on_random_halves_and_names_the_shifted_column(table, script, shifted):
    data = table()
    pipeline, x = fit(data, script), pl.col(shifted)
    for seed in range(10):
        half = data.sample(fraction=0.5, seed=seed)
        assert drifted(pipeline, half) == []
        assert drifted(pipeline, half.with_columns(x + 1.2 * x.std())) == [shifted]


def test_the_index_by_hand():
    levels = compared(["a"] * 50 + ["b"] * 50, ["a"] * 80 + ["b"] * 20)
    assert levels["psi"] == pytest.approx(0.3 * math.log(0.8 / 0.5) - 0.3 * math.log(0.2 / 0.5))
    # The deciles of 0 to 100 are 0, 10, 20, ..., and the last bin has eleven values.
    numbers = compared(range(101), [*range(101), *range(10)])
    p, q = np.array([10] * 9 + [11]) / 101, np.array([20] + [10] * 8 + [11]) / 111
    assert numbers["psi"] == pytest.approx(((q - p) * np.log(q / p)).sum())


def test_missing_values_and_values_out_of_range():
    row = compared([1.0, 2.0, 3.0, None], [0.5, 1.0, 3.0, 3.5, math.nan, math.inf, None, 2.0])
    assert (row["missing_before"], row["missing"], row["out_of_range"]) == (0.25, 0.375, 0.25)
    assert row["unseen"] is None


def test_unseen_levels_are_counted_and_named():
    row = compared([*"aabbbc"], ["a", "c", "z", "y", "z", None, "b", "b"])
    assert (row["unseen"], row["unseen_levels"], row["out_of_range"]) == (0.375, ["y", "z"], None)


DAYS = [date(2024, 1, 1) + timedelta(days) for days in range(400)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([0] * 190 + [1] * 10, [0] * 100 + [1] * 100),
        ([True] * 190 + [False] * 10, [True] * 100 + [False] * 100),
        ([7.0] * 200, [7.5] * 200),
        ([1.0, 2.0] * 100, [1.0, 2.0, None] * 70),
        ([f"level {at}" for at in range(100)] * 6, [f"level {at}" for at in range(10)] * 60),
        (DAYS[:200], DAYS[200:]),
    ],
)
def test_shifts_that_plain_deciles_or_common_levels_would_hide(before, after):
    assert compared(before, after)["drifted"]
    assert compared(before, before)["psi"] == 0


def test_a_few_rows_are_no_evidence_unless_a_limit_says_so():
    data = pl.DataFrame({"x": np.random.default_rng(0).normal(size=1012)})
    pipeline, few = fit(data[12:]), data[:12]
    assert drifted(pipeline, few) == []
    assert pipeline.drift(few, limit=0.2)["drifted"].item()


def test_the_profile_holds_no_names_ids_targets_or_test_rows():
    data = pl.DataFrame(
        {
            "key": range(987_000, 987_100),
            "name": [f"person {at}" for at in range(100)],
            "t": range(100),
            "x": [1.0] * 75 + [4242.0] * 25,
            "y": [555.5, 1] * 50,
        }
    )
    pipeline = fit(data, "target y; id key; time t; split")
    saved = encode(pipeline.fitted).decode()
    assert not [secret for secret in ("person", "9870", "4242", "555") if secret in saved]
    later = data.with_columns(pl.col("key", "t") + 1000, name=pl.col("name") + "!", x=1.0)
    assert drifted(pipeline, later.drop("y")) == []
    assert drifted(pipeline, later.with_columns(key=None)) == ["key"]


def test_a_sample_is_not_misled_by_order_cycles_or_rare_levels():
    row = pl.int_range(240_000)
    rare = pl.when(row % 40_000 == 7).then(row.cast(pl.String)).otherwise(pl.lit("usual"))
    data = pl.select(rising=row, hour=row % 24, level=rare)
    pipeline = fit(data)
    assert {profile.rows for profile in pipeline.fitted.profiles} == {10_000}
    report = pipeline.drift(data)
    assert report["psi"].max() < 0.005
    assert report["unseen"].max() == report["out_of_range"].max() == 0


def test_a_table_in_parts_gives_the_same_profiles_for_no_further_pass(tmp_path, monkeypatch):
    data = parts.table(seed=0, rows=30_000).drop("target")
    data.write_parquet(tmp_path / "d.parquet", row_group_size=7_000)
    scripts = "split", "filter n > 9; impute x with mean"
    expected = [fit(data, script).fitted.profiles for script in scripts]
    monkeypatch.setattr(opening, "KEPT_CELLS", 0)
    monkeypatch.setattr(parquet, "PART_CELLS", 0)
    runs = [featdsl.run(script, tmp_path / "d.parquet") for script in scripts]
    assert [run.pipeline.fitted.profiles for run in runs] == expected
    assert runs[1].training_rows.table.passes == 2  # one learns the mean, and one counts rows


def test_a_pipeline_lets_go_of_its_training_table():
    values = np.arange(100.0)
    data = pl.DataFrame({"x": values, "target": values % 2})
    pipeline, watched = fit(data, "split; scale x; model tree"), weakref.ref(values)
    assert watched() is not None
    del values, data
    gc.collect()
    assert (watched(), pipeline.inputs) == (None, ["x"])


def test_columns_of_other_kinds_and_odd_names():
    data = pl.DataFrame({"*": [*"abab"], "^a$": [[1], [2], None, [3]], "rows": [None] * 4})
    report = fit(data).drift(data.with_columns(pl.col(pl.String).cast(pl.Categorical)))
    assert report.select("column", "psi", "missing").rows() == [
        ("*", 0, 0),
        ("^a$", 0, 0.25),
        ("rows", 0, 1),
    ]


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = pl.DataFrame({"[red]x": np.arange(300.0), "c": [*"abc"] * 100, "spare": 0})
    fit(data, "drop spare").save("p.json")
    data.drop("spare").write_csv("same.csv")
    data.with_columns(c=pl.lit("new")).write_csv("moved.csv")
    data.clear().write_parquet("empty.parquet")
    assert command("drift", "p.json", "same.csv", "--fail-above", 0.1).code == 0
    shown = command("drift", "p.json", "moved.csv")
    assert (shown.code, "[red]x" in shown.out, "`new`" in shown.out) == (0, True, True)
    failed = command("drift", "p.json", "moved.csv", "--fail-above", 0.1, "--json")
    columns = json.loads(failed.out)["columns"]
    assert [(each["column"], each["drifted"]) for each in columns] == [
        ("c", True),
        ("[red]x", False),
    ]
    assert (failed.code, "`c`" in failed.err) == (1, True)
    assert "no rows" in command("drift", "p.json", "empty.parquet").err
    assert command("drift", "p.json", "same.csv", "--fail-above", "nan").code == 2
