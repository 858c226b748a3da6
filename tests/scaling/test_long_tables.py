"""A long table in memory takes shortcuts: threads, morsels, codes and quantiles by bands."""

import numpy as np
import polars as pl
import pytest

import featdsl
from featdsl.engine import coding, order, scheduling, threads
from featdsl.engine.groups import Counts
from featdsl.engine.in_memory import MemoryTable
from featdsl.engine.rows import EVERY_ROW, spread_over
from featdsl.formulas import Input
from tests.scaling.parts import SHAPES, table
from tests.scaling.scripts import SCRIPTS, assert_same_run, rows


@pytest.mark.parametrize(
    "script",
    [
        *SCRIPTS[:7],
        "split; impute color with mode; impute x with median by=[color, kind]; onehot color",
        "filter kind != 'a' always; split; filter kind != 'b'; encode kind, color with count",
        "expand n with cyclic period=7; interact kind, color; datepart day; bin x k=30",
        "split; encode kind, n with hash k=4; pool color top=2; vectorize color tokens=char",
        "derive z = log(n - 3) / (n - 5); derive w = concat(lower(color), kind); onehot w",
        "split; aggregate x, n by=color stats=[min, max, mean]; transform n with quantile",
    ],
)
@pytest.mark.parametrize("sample", [16, 3000], ids=["levels missed", "all levels"])
def test_the_shortcuts_change_nothing(monkeypatch, script, sample):
    frame = rows(2, 3000).with_columns(day=pl.col("n").cast(pl.Date))
    usual = featdsl.run(script, frame)
    assert usual.train.height  # computed before the shortcuts are on
    assert usual.test is None or usual.test.height
    monkeypatch.setattr(threads, "_ROWS_WORTH_THREADS", 0)
    monkeypatch.setattr(scheduling, "_ROWS_WORTH_MORSELS", 0)
    monkeypatch.setattr(scheduling, "_ROWS_WORTH_CODING", 0)
    monkeypatch.setattr(scheduling, "_COST_OF_CODING", 0)
    monkeypatch.setattr(coding, "_FEWEST_ROWS", 0)
    monkeypatch.setattr(coding, "_MOST_SINGLES", 1)
    monkeypatch.setattr(coding, "_SAMPLE", sample)
    assert_same_run(featdsl.run(script, frame), usual)


@pytest.mark.parametrize(
    "dtype",
    [pl.String, pl.Int16, pl.UInt64, pl.Int128, pl.Float64, pl.Date, pl.Datetime("ns", "UTC")],
    ids=str,
)
@pytest.mark.parametrize("common", [2, 256, 5000])
def test_codes_give_back_the_column_and_each_level_once(monkeypatch, dtype, common):
    monkeypatch.setattr(coding, "_SLOTS_EACH", 1)  # so that many levels share a slot
    random = np.random.default_rng(common)
    values = pl.Series(random.integers(common, size=300_000))
    values.scatter(random.integers(len(values), size=300), [None, *range(20_000, 20_299)])
    column = values.cast(dtype)
    found = coding.coded(Input("x", column.dtype), column)
    assert found.spread(found.levels).equals(column)
    assert len(found.levels) == column.n_unique()
    counted = dict(zip(found.levels.to_physical(), found.counts(found.codes), strict=True))
    assert counted == dict(column.to_physical().alias("x").value_counts().iter_rows())


def test_a_statistic_that_counts_in_its_own_way_gets_every_row():
    class Caseless(Counts):
        def summarize(self, *columns):
            return super().summarize(columns[0].str.to_lowercase())

    long = MemoryTable(pl.DataFrame({"x": ["a", "A"] * 50_000}))
    (summary,) = long.answer([(Caseless(Input("x", pl.String())), EVERY_ROW)])
    assert summary.rows() == [("a", 100_000)]


def test_a_column_that_hardly_repeats_is_not_coded():
    column = pl.Series(np.random.default_rng(0).normal(size=100_000))
    assert coding.coded(Input("x", column.dtype), column) is None


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("shares", [[0.25, 0.5, 0.75], [0.001, 0.999], [0, 1]])
def test_quantiles_by_bands_equal_numpy(shape, shares):
    x = table(0, 600_000, shape)["x"].fill_nan(None)
    expected = np.nanquantile(x.to_numpy(), shares)
    assert order.quantiles(x, np.array(shares)) == pytest.approx(expected, rel=1e-14, abs=0)


def test_a_band_that_misses_costs_only_time():
    x = np.arange(500_001.0)
    x[spread_over(len(x), order._SAMPLE)] = -1  # just those drawn
    assert order._within_bands(pl.Series(x), np.array([250_000])) is None
    assert order.quantiles(pl.Series(x), np.array([0.5])) == [np.median(x)]
