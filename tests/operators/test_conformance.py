"""The rules that hold for every operator, tried on the `examples` of each, plugins included."""

import math
import re
from datetime import date, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import featdsl
from featdsl.api import installed
from featdsl.engine.streaming import StreamedTable
from featdsl.io import parquet
from featdsl.pipeline import opening
from featdsl.planner.declarations import Declaration
from featdsl.plugin import Operator

OPERATORS = [
    entry.provided
    for entry in installed().entries(Operator)
    if not issubclass(entry.provided, Declaration)
]
EXAMPLES = [example for operator in OPERATORS for example in operator.examples]
each_example = pytest.mark.parametrize("example", EXAMPLES)
ODD_NAMES = {"x": "^x$", "n": "*", "color": "côlor 色", "size": "with", "flag": "a\"b'c"}


@cache
def table(seed=0, rows=60):
    """The table that examples are written for. `target` is its target."""
    random = np.random.default_rng(seed)
    x = random.lognormal(size=rows)
    x[3::11] = np.nan
    words = np.array(["red fox", "lazy dog", "quick red dog", "", "föx and dog"])
    return pl.DataFrame(
        {
            "x": x,
            "n": random.integers(1, 7, rows),
            "color": [[None, "red", "green", "blue"][i] for i in random.integers(0, 4, rows)],
            "size": random.choice(["M", "L", "XL"], rows),
            "flag": random.random(rows) < 0.4,
            "day": [date(2024, 1, 1) + timedelta(int(i)) for i in random.integers(0, 400, rows)],
            "note": random.choice(words, rows),
            "target": random.permutation(np.arange(rows) % 2),
        }
    )


@cache
def fitted(example):
    return featdsl.run(example, table())


@cache
def held_out_rows():
    return featdsl.run("split test=0.3", table().with_row_index("row")).test["row"]


def assert_same(left, right):
    assert_frame_equal(left, right, rel_tol=1e-12, abs_tol=1e-12)


def assert_well_formed(frame, run):
    """The columns of training, and no NaN or infinity but in a column that passed through."""
    assert frame.schema == run.train.schema
    passed = {"x", "width"} - {name for step in run.steps for name in step.changed}
    for column in frame.select(pl.selectors.float()).drop(passed, strict=False):
        assert column.is_finite().all(), column.name


@pytest.mark.parametrize("operator", OPERATORS, ids=lambda operator: operator.name)
def test_is_documented_with_examples(operator):
    assert operator.documentation().strip()
    assert operator.examples


@each_example
def test_passes_check(example):
    featdsl.check(example)
    featdsl.check(example, table())
    assert fitted(example).train.height > 0


@each_example
@pytest.mark.parametrize("rows", [0, 1])
def test_fits_few_rows_or_says_why_not(example, rows):
    try:
        run = featdsl.run(example, table().head(rows))
    except featdsl.FeatError as error:
        assert error.span
    else:
        assert_well_formed(run.pipeline.transform(table()), run)


@each_example
def test_fits_missing_columns_or_says_why_not(example):
    named = [name for name in table().columns if re.search(rf"\b{name}\b|[*:]", example)]
    for name in dict.fromkeys([*named, "target"]):
        blank = table().with_columns(pl.lit(None, table()[name].dtype).alias(name))
        try:
            run = featdsl.run(example, blank)
        except featdsl.FeatError as error:
            assert error.span
        else:
            assert_well_formed(run.train, run)


@each_example
def test_replays_awkward_batches(example):
    run, new = fitted(example), table(seed=1).drop_nulls()
    unseen = new.with_columns(color=pl.lit("pink"), size=pl.lit("S"), note=pl.lit("?"), n=-99)
    extreme = new.with_columns(x=pl.Series([-1e300, 1e300, math.inf, 0.0, -1.0] * 20)[: len(new)])
    untyped = pl.DataFrame({name: [None] * 3 for name in new.columns})
    for batch in (new.head(0), new.head(1), new.clear(3), untyped, unseen, extreme):
        output = run.pipeline.transform(batch)
        assert_well_formed(output, run)
        assert output.height == batch.height or "always" in example
        assert_same(run.pipeline.transform(batch.lazy()).collect(), output)


@each_example
def test_names_an_absent_column(example):
    pipeline = fitted(example).pipeline
    for name in pipeline.inputs:
        with pytest.raises(featdsl.FeatError, match=f"`{name}`"):
            pipeline.transform(table().drop(name))
    needed = table().select(reversed(pipeline.inputs))
    assert_same(pipeline.transform(needed), pipeline.transform(table()).drop("target"))


@each_example
def test_takes_odd_names(example):
    names = "|".join(ODD_NAMES)
    odd = re.sub(rf"(?<![\w\"{{])({names})(?![\w\"}}])", lambda m: f"`{ODD_NAMES[m[1]]}`", example)
    plain, renamed = fitted(example), featdsl.run(odd, table().rename(ODD_NAMES))
    lazy = renamed.pipeline.transform(table(seed=1).rename(ODD_NAMES).lazy()).collect()
    for left, right in [(plain.train, renamed.train), (plain.pipeline.transform(table(1)), lazy)]:
        assert_same(left, pl.DataFrame(dict(zip(left.columns, right, strict=True))))


@each_example
@pytest.mark.filterwarnings("ignore:the saved pipeline holds training rows")
def test_saving_and_loading_changes_nothing(example, tmp_path):
    pipeline = fitted(example).pipeline
    pipeline.save(tmp_path / "first.json")
    loaded = featdsl.load(tmp_path / "first.json")
    loaded.save(tmp_path / "second.json")
    assert (tmp_path / "first.json").read_bytes() == (tmp_path / "second.json").read_bytes()
    assert_frame_equal(loaded.transform(table(1)), pipeline.transform(table(1)), check_exact=True)


@each_example
def test_a_row_replays_alone_as_in_a_batch(example):
    pipeline, new = fitted(example).pipeline, table(seed=2, rows=12)
    alone = pl.concat([pipeline.transform(row) for row in new.iter_slices(1)])
    assert_same(alone, pipeline.transform(new))


@each_example
def test_fits_a_table_in_parts_as_it_does_a_whole_one(example, tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "KEPT_CELLS", 0)
    monkeypatch.setattr(parquet, "PART_CELLS", 0)
    data = table().sort("color")  # so that each part lacks a level
    data.write_parquet(tmp_path / "parts.parquet", row_group_size=21)
    streamed = featdsl.run(example, tmp_path / "parts.parquet")
    assert isinstance(streamed.training_rows.table, StreamedTable)
    assert_frame_equal(streamed.train, featdsl.run(example, data).train, abs_tol=1e-6)


@each_example
def test_test_rows_teach_nothing(example):
    numbered = table().with_row_index("row")
    script = f"id row; split test=0.3; {example}"
    run = featdsl.run(script, numbered)
    held_out = held_out_rows()
    others = table(seed=3).with_row_index("row").filter(pl.col("row").is_in(held_out.implode()))
    changed = featdsl.run(script, numbered.update(others, on="row", include_nulls=True).sort("row"))
    assert_same(changed.train, run.train)
    assert_same(changed.pipeline.transform(numbered), run.pipeline.transform(numbered))
