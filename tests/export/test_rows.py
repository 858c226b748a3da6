"""`transform_row`, and the exported module, on rows that are not quite like training's."""

import ast
import json
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest

import featdsl
from tests.export.places import Module, assert_as_batch, numbered
from tests.helpers import command

TRAINING = pl.DataFrame(
    {
        "x": [1.0, 2.0, None, 5.0],
        "n": [1, 2, 3, 4],
        "c": ["a", "b", "7", None],
        "flag": [True, False, True, None],
        "day": [date(2024, 1, day) for day in (1, 2, 3, 4)],
        "at": [datetime(2024, 1, 1, at, tzinfo=ZoneInfo("Europe/Paris")) for at in range(4)],
        "y": ["no", "yes", "no", "yes"],
    }
)
SCRIPT = """target y; ordinal y
impute x with mean; derive half = n // 2; scale n maxabs; onehot c; derive off = not flag
datepart day, at parts=[day, hour]"""
ROW = TRAINING.drop("y").row(0, named=True)


@cache
def fitted(script=SCRIPT):
    return featdsl.run(script, TRAINING).pipeline


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("x", each) for each in (3, True, " 2.5", float("nan"), float("-inf"), Decimal("1.5"))),
        *(("n", each) for each in (3.0, 2.5, "3", True, None, float("nan"))),
        *(("c", each) for each in (7, 7.0, "unseen", None, float("nan"))),
        *(("flag", each) for each in (1, 0.0, "no", None)),
        *(("day", each) for each in ("2024-03-05", datetime(2024, 3, 5, 9))),
        ("at", "2024-07-01T09:30"),
        ("at", date(2024, 7, 1)),
        ("at", datetime(2024, 7, 1, 23, tzinfo=ZoneInfo("UTC"))),
        ("y", "yes"),
        ("y", None),
    ],
)
def test_a_value_is_read_as_a_batch_reads_it(name, value, function):
    row = ROW | {name: value}
    (expected,) = fitted().transform(pl.DataFrame([row])).to_dicts()
    assert list(function.function(fitted())(row).items()) == list(expected.items())


def test_values_of_numpy_and_pandas():
    given = {"x": pd.NA, "n": np.int8(1), "c": np.str_("a"), "flag": np.True_}
    given |= {"day": np.datetime64("2024-01-01"), "at": pd.Timestamp(ROW["at"])}
    features = fitted().transform_row(pd.Series(given))
    assert json.dumps(features) == json.dumps(fitted().transform_row(ROW | {"x": None}))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("x", each) for each in ("many", [1.0], date(2024, 1, 1), 10**400, np.ones(2))),
        *(("n", each) for each in ("many", {}, b"1")),
        ("c", ["a"]),
        ("flag", 2),
        *(("day", each) for each in ("2023-02-29", 20240101)),
        ("at", datetime(2024, 3, 31, 2, 30)),  # the clocks of Paris skip it
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_wrong_type_is_refused_by_name(name, value, function):
    with pytest.raises(function.refusal, match=f"`{name}` .*cannot hold"):
        function.function(fitted())(ROW | {name: value})


def test_an_absent_key_is_named(function):
    row = {name: ROW[name] for name in ROW if name not in ("x", "c")}
    with pytest.raises(function.refusal, match="needs `x`, `c`, which the row lacks"):
        function.function(fitted())(row)


@pytest.mark.parametrize("given", [None, [1.0, 2], "x", np.ones(6)])
def test_what_is_not_a_row(given, function):
    with pytest.raises(function.refusal, match="is not a row"):
        function.function(fitted())(given)


def test_keys_are_matched_as_columns_are(function):
    transform = function.function(fitted())
    shouted = {f"{name.upper()} ": value for name, value in reversed(ROW.items())}
    assert transform(shouted | {"Y": "yes", 0: "spare"}) == transform(ROW) | {"y": 1}


def test_a_dropped_row_is_none(function):
    transform = function.function(fitted("keep x; filter x > 1 always; filter x < 3"))
    assert [transform({"x": x}) for x in (1.0, None, 9.0)] == [None, None, {"x": 9.0}]


def test_a_computed_target_comes_with_its_inputs(function):
    transform = function.function(fitted("target big = n > 2; keep x"))
    assert transform({"x": 1.0, "n": 3}) == {"x": 1.0, "big": True}
    assert transform({"x": 1.0, "spare": 3}) == {"x": 1.0}


def test_threads_share_the_function_and_nothing_else():
    rows = [ROW | {"x": float(at), "c": "ab"[at % 2]} for at in range(2000)]
    with ThreadPoolExecutor(8) as pool:
        features = list(pool.map(fitted().transform_row, rows))
    assert features == fitted().transform(pl.DataFrame(rows)).to_dicts()
    assert rows[0] == ROW | {"x": 0.0}


@pytest.mark.parametrize(
    "step",
    [
        "impute x, n with knn k=2",
        "encode c with hash k=4",
        "vectorize c tokens=char",
        "sklearn x, n step=MaxAbsScaler()",
        'derive d = date(concat("2024 ", text(n)), "%Y %j")',
    ],
)
def test_an_opaque_step_falls_back_to_the_batch_and_stops_an_export(step, row, tmp_path):
    table = numbered(TRAINING.select("x", "n", "c"))
    pipeline = featdsl.run(f"id row\nscale x\n{step}\nscale :numeric", table).pipeline
    assert_as_batch(row, pipeline, table)
    with warnings.catch_warnings(action="ignore"):  # that `knn` keeps training rows
        pipeline.save(tmp_path / "saved.json")
    for form in "python", "sql":
        done = command("export", tmp_path / "saved.json", "--to", form)
        assert (done.code, done.out) == (1, "")
        assert f"line 3, `{step}`" in " ".join(done.err.split())


def test_the_module_needs_only_the_standard_library(tmp_path):
    (tmp_path / "features.py").write_text(featdsl.to_python(fitted()), encoding="utf-8")
    row = ROW | {"day": "2024-01-01", "at": "2024-01-01 00:00"}
    code = f"import features; print(features.transform_row({row}))"
    alone = [sys.executable, "-S", "-E", "-c", code]
    done = subprocess.run(alone, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == f"{fitted().transform_row(ROW)}\n", done.stderr


def test_names_and_levels_stay_text(place):
    texts = ['"""', "'''", "\\", "\\'", "{row}", "a\nraise SystemExit", "\u2028", "#", "*/", ";"]
    texts += ["out", "row_1", "None", "\r", "\x0c", "%(a)s", ":a", "$$"]
    table = numbered(pl.DataFrame(dict.fromkeys(texts, texts)))
    script = 'id row; pool * top=9; ordinal * levels=sorted unseen=error as="{col} at"; onehot `;`'
    assert_as_batch(place, featdsl.run(script, table).pipeline, table)


def test_a_saved_pipeline_exports_the_same(tmp_path):
    fitted().save(tmp_path / "saved.json")
    loaded = featdsl.load(tmp_path / "saved.json")
    assert Module().function(loaded)(ROW) == fitted().transform_row(ROW)
    ast.parse(featdsl.to_python(loaded), feature_version=(3, 10))
