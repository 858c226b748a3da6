import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import featdsl

STEPS = [
    "impute a with mean",
    "impute a, b with median by=c",
    "impute b with mode",
    "scale a standard",
    "scale a, b robust",
    "scale b minmax",
    "derive a = a / b",
    "derive b = b // 3 + a % 7",
    "derive a = if c == 'u' then log(a) else b",
    "filter b > -5",
]
scripts = st.lists(st.sampled_from(STEPS), max_size=5).map(
    lambda steps: "; ".join([*steps, "onehot c"])
)
rows = st.tuples(
    st.none() | st.floats(-1e9, 1e9) | st.just(float("nan")),
    st.none() | st.integers(-50, 50),
    st.sampled_from([None, "u", "v", 'w"\n']),
)
SCHEMA = {"a": pl.Float64, "b": pl.Int64, "c": pl.String}
SOUND = [(1.0, 1, "u"), (2.0, 7, "v"), (5.0, 20, "u")]
tables = st.lists(rows, min_size=1, max_size=8).map(
    lambda more: pl.DataFrame(SOUND + more, SCHEMA, orient="row")
)


def fit(script, data):
    try:
        return featdsl.run(script, data).pipeline
    except featdsl.FeatError as error:
        assert "nothing to learn" in error.cause
        return featdsl.run("onehot c", data).pipeline


@given(scripts, tables, tables)
def test_saving_and_loading_changes_nothing(tmp_path_factory, script, data, new):
    pipeline, path = fit(script, data), tmp_path_factory.mktemp("saved") / "pipeline.json"
    pipeline.save(path)
    assert_frame_equal(featdsl.load(path).transform(new), pipeline.transform(new), check_exact=True)


@given(scripts, tables, tables)
def test_a_row_replays_alone_as_in_a_batch(script, data, new):
    pipeline = fit(script, data)
    alone = pl.concat([pipeline.transform(row) for row in new.iter_slices(1)])
    assert_frame_equal(alone, pipeline.transform(new), check_exact=True)
    assert_frame_equal(alone, pipeline.transform(new.lazy()).collect(), check_exact=True)


@given(scripts, tables, tables, tables)
def test_test_rows_change_no_learned_value(script, data, later, other):
    def learned(test):
        test = pl.concat([test] * 3).head(data.height)
        both = pl.concat([data.with_columns(t=0), test.with_columns(t=1)])
        return fit(f"time t; split test=0.5; {script}", both).explain()

    assert learned(later) == learned(other)


def test_types_in_replay_are_those_of_training():
    pipeline = featdsl.run("scale x maxabs", pl.DataFrame({"x": [2, 4], "n": [1, 2]})).pipeline
    output = pipeline.transform(pl.DataFrame({"n": [3.0], "x": [1.5]}))
    assert (output.row(0), output.dtypes) == ((0.375, 3), [pl.Float64, pl.Int64])
    with pytest.raises(featdsl.FeatError, match=r"`n`.*`3\.5`"):
        pipeline.transform(pl.DataFrame({"n": [3.5], "x": [1]}))
    with pytest.raises(featdsl.FeatError, match=r"`x`.*`many`"):
        pipeline.transform(pl.DataFrame({"n": [3], "x": ["many"]}))


def test_pandas_comes_back_with_its_index():
    data = pd.DataFrame({"x": [1.0, -2.0, 4.0]}, index=[*"abc"])
    output = featdsl.run("filter x > 0 always; scale x maxabs", data).pipeline.transform(data)
    assert output["x"].to_dict() == {"a": 0.25, "c": 1}


def test_inverses_chain_and_outlast_imputing():
    data = pl.DataFrame({"x": [1.0, None, 5.0], "k": [1, 2, 3]})
    run = featdsl.run("scale x; impute x; scale x minmax; rename x to=y", data)
    assert run.pipeline.inverse_transform(run.train.select("y"))["y"].to_list() == [1, 3, 5]


def test_a_row_that_always_drops_need_not_fit_the_trained_types():
    run = featdsl.run("filter x > 0 always", pl.DataFrame({"x": [1.0, 2.0], "n": [1, 2]}))
    replayed = run.pipeline.transform(pl.DataFrame({"x": [-1.0, 3.0], "n": [0.5, 4.0]}))
    assert replayed.rows() == [(3.0, 4)]
