import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import featdsl
from featdsl.engine import memory
from featdsl.engine.streaming import StreamedTable
from featdsl.planner import folds
from tests.helpers import command, failure
from tests.scaling.scripts import SCRIPTS, assert_alike, assert_same_run, rows, saved

pytestmark = pytest.mark.usefixtures("streaming")


@pytest.mark.parametrize("script", SCRIPTS)
@settings(max_examples=3, phases=[Phase.generate])
@given(st.integers(0, 99), st.lists(st.integers(0, 400), max_size=3), st.integers(90, 400))
def test_a_streamed_run_equals_one_in_memory(tmp_path_factory, script, seed, cuts, group):
    frame = rows(seed)
    streamed = featdsl.run(script, saved(frame, cuts, tmp_path_factory.mktemp("in") / "d", group))
    assert isinstance(streamed.training_rows.table, StreamedTable)
    assert_same_run(streamed, featdsl.run(script, frame))


def test_large_tables_draw_the_same_rows_on_either_path(tmp_path, monkeypatch):
    monkeypatch.setattr(folds, "MOST_SHUFFLED", 100)
    frame = rows(0, 4000)
    streamed = featdsl.run(SCRIPTS[0], saved(frame, [1, 1500], tmp_path / "d"))
    assert_same_run(streamed, featdsl.run(SCRIPTS[0], frame))
    assert streamed.test.height == pytest.approx(1000, abs=90)


def test_passes_grow_with_the_depth_of_a_script_and_not_its_length(tmp_path):
    frame = rows(0).select((pl.col("x") + at).alias(f"x{at}") for at in range(12))
    data = saved(frame, [200], tmp_path / "d")

    def passes(count):
        script = "".join(f"impute x{at} with mean; scale x{at} standard;" for at in range(count))
        return featdsl.run(script, data).training_rows.table.passes

    assert passes(12) == passes(1)


def test_progress_counts_passes_and_rows(tmp_path):
    heard = []
    data = saved(rows(0), [100], tmp_path / "d")
    featdsl.run("impute x with mean", data, progress=lambda *call: heard.append(call))
    assert heard[:2] == [("pass 1, rows", 100, 400), ("pass 1, rows", 400, 400)]


@pytest.mark.parametrize("ending", ["parquet", "csv", "arrow", "jsonl"])
def test_run_apply_predict_and_drift_stream(tmp_path, monkeypatch, ending):
    monkeypatch.chdir(tmp_path)
    frame, script = rows(1), "impute x with median; onehot color, kind; model tree(max_depth=3)"
    saved(frame, [7, 250], tmp_path / "d")
    (tmp_path / "s.feat").write_text(script)
    whole = featdsl.run(script, frame)

    def written(*arguments):
        assert command(*arguments, "-o", f"out.{ending}").code == 0
        readers = {"arrow": pl.read_ipc, "jsonl": pl.read_ndjson}
        return (readers.get(ending) or getattr(pl, f"read_{ending}"))(f"out.{ending}")

    for arguments, expected in [
        (("run", "s.feat", "d", "--save", "p.json"), whole.train),
        (("apply", "p.json", "d/*.parquet"), whole.train),
        (("predict", "p.json", "d"), whole.pipeline.predict(frame)),
    ]:
        assert_frame_equal(written(*arguments), expected, check_dtypes=False)
    assert_alike(whole.pipeline.drift("d"), whole.pipeline.drift(frame))


def test_the_first_rows_are_shown_with_the_count_of_all(tmp_path):
    (script := tmp_path / "s.feat").write_text("filter n >= 0 and n < 2500")
    frame = rows(0)
    shown = command("run", script, saved(frame, [1, 2], tmp_path / "d")).out
    kept = frame.filter(pl.col("n").is_between(0, 2499))
    assert f"{kept.height} rows" in shown
    assert all(f"{n:,}" in shown or str(n) in shown for n in kept["n"][:5])


def test_a_failure_while_writing_leaves_the_old_file(tmp_path, monkeypatch):
    monkeypatch.setattr("featdsl.engine.streaming.KEPT_CELLS", 0)
    data = saved(rows(0), [100, 200], tmp_path / "d")
    run = featdsl.run("impute x with mean", data)
    (out := tmp_path / "out.parquet").write_text("old")
    (data / "02.parquet").write_bytes(b"PAR1 torn")
    with pytest.raises(featdsl.FeatError, match=r"cannot read .*02\.parquet"):
        run.write(out)
    assert out.read_text() == "old"
    assert sorted(each.name for each in tmp_path.iterdir()) == ["d", "out.parquet"]


def test_a_run_never_writes_over_its_data(tmp_path):
    data = saved(rows(0), [], tmp_path / "d") / "00.parquet"
    with pytest.raises(featdsl.FeatError, match="both an input and an output"):
        featdsl.run("impute x with mean", data).write(data)


@pytest.mark.parametrize(
    "statement",
    ["evaluate", "model tree", "importance mutual_info", "impute x, n with knn", "dedupe *"],
)
def test_a_step_that_cannot_fit_stops_with_its_size(tmp_path, monkeypatch, statement):
    data = saved(rows(0, 80_000).select("x", "n", "target").fill_nan(0), [2000], tmp_path / "d")
    monkeypatch.setattr(memory, "_SURELY_FITS", 0)
    monkeypatch.setattr(memory, "available", lambda: 3_000_000)
    error = failure(statement, data)
    assert "80,000 rows" in error.cause
    assert "sample=N" in error.hint
    if statement != "dedupe *":
        assert featdsl.run(f"{statement} sample=200", data).pipeline.columns == ["x", "n", "target"]
