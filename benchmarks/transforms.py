"""Impute, scale and encode: in memory, from file to file, and on a small file."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
lazy from polars_ds.pipeline import Blueprint
lazy from sklearn.compose import make_column_transformer
lazy from sklearn.impute import SimpleImputer
lazy from sklearn.pipeline import make_pipeline
lazy from sklearn.preprocessing import OneHotEncoder, RobustScaler

import featdsl
from benchmarks.harness import Command, Contest, workload
from benchmarks.tables import real, resampled

FEATDSL = Path(sys.executable).with_name("featdsl")


@dataclass(frozen=True)
class Job:
    """Mean imputing and robust scaling of some columns, and one-hot encoding of others."""

    package: str
    item: str
    numbers: list[str]
    levels: list[str]

    def table(self, rows: float) -> pl.DataFrame:
        columns = real(self.package, self.item).select(*self.numbers, *self.levels)
        return resampled(columns.cast(dict.fromkeys(self.numbers, pl.Float64)), rows)

    @property
    def script(self) -> str:
        numbers, levels = ", ".join(self.numbers), ", ".join(self.levels)
        return f"impute {numbers} with mean; scale {numbers} robust; onehot {levels}"

    def ours(self, table: pl.DataFrame) -> pl.DataFrame:
        return featdsl.run(self.script, table).train

    def polars_ds_pipeline(self, table: pl.DataFrame) -> Any:
        steps = Blueprint(table).impute(self.numbers, "mean").robust_scale(self.numbers, 0.25, 0.75)
        return steps.one_hot_encode(self.levels).materialize()

    def polars_ds(self, table: pl.DataFrame) -> pl.DataFrame:
        return self.polars_ds_pipeline(table).transform(table)

    def column_transformer(self) -> Any:
        return make_column_transformer(
            (make_pipeline(SimpleImputer(), RobustScaler(copy=False)), self.numbers),
            (OneHotEncoder(sparse_output=False, dtype=np.uint8), self.levels),
            verbose_feature_names_out=False,
        )

    def scikit_learn(self, table: Any) -> np.ndarray:
        return self.column_transformer().fit_transform(table)


FLIGHTS = Job(
    "nycflights13",
    "flights",
    [
        *("dep_time", "sched_dep_time", "dep_delay", "arr_time", "sched_arr_time"),
        *("arr_delay", "air_time", "distance", "hour", "minute"),
    ],
    ["carrier", "origin"],
)
DIAMONDS = Job(
    "ggplot2",
    "diamonds",
    ["carat", "depth", "table", "price", "x", "y", "z"],
    ["cut", "color", "clarity"],
)


def same_features(ours: pl.DataFrame, theirs: pl.DataFrame | np.ndarray) -> None:
    rows = slice(None, None, max(1, ours.height // 10_000))
    expected = ours[rows].to_numpy()
    if isinstance(theirs, np.ndarray):
        np.testing.assert_allclose(expected, theirs[rows], atol=1e-9)
    else:  # polars-ds centres on the lower quartile, and does not interpolate its quartiles
        given = theirs[ours.columns][rows].to_numpy()
        np.testing.assert_allclose(_from_0_to_1(expected), _from_0_to_1(given), atol=1e-9)


def _from_0_to_1(values: np.ndarray) -> np.ndarray:
    values = values - values.min(axis=0)
    return values / np.where(values.any(axis=0), values.max(axis=0), 1)


@workload(200 / 3e6, 0.1, 1, 10)
def in_memory(scale: float) -> Iterator[Contest]:
    for job in FLIGHTS, DIAMONDS:
        table = job.table(3e6 * scale)
        peers = {"polars-ds": partial(job.polars_ds, table)}
        if scale <= 1:  # beyond that, its dense result alone takes 7 GB
            peers["scikit-learn"] = partial(job.scikit_learn, table.to_pandas())
        title = f"{job.item}, {table.height:,} rows"
        yield Contest(title, partial(job.ours, table), peers, same_features)


@workload()
def parquet_to_parquet(scale: float) -> Iterator[Contest]:
    for job in FLIGHTS, DIAMONDS:
        table = job.table(3e6 * scale)
        table.write_parquet("in.parquet")
        title = f"{job.item}, {table.height:,} rows, a process each"
        del table
        Path("script.feat").write_text(job.script)
        by_polars_ds = (
            "from polars_ds.pipeline import Blueprint; table = pl.read_parquet('in.parquet');"
            f"Blueprint(table).impute({job.numbers}, 'mean')"
            f".robust_scale({job.numbers}, 0.25, 0.75).one_hot_encode({job.levels})"
            ".materialize().transform(table).write_parquet('theirs.parquet')"
        )
        # The floor writes the same columns, with nothing learned and the numbers as they came.
        indicators = {
            name: real(job.package, job.item)[name].unique().sort().to_list() for name in job.levels
        }
        alone = (
            f"table = pl.read_parquet('in.parquet'); levels = {indicators};"
            "table.with_columns(**{f'{n}_{v}': (pl.col(n) == v).cast(pl.UInt8)"
            " for n in levels for v in levels[n]}).drop(levels).write_parquet('alone.parquet')"
        )
        yield Contest(
            title,
            Command([FEATDSL, "run", "script.feat", "in.parquet", "-o", "ours.parquet"]),
            {"polars-ds": _with_polars(by_polars_ds), "reading and writing": _with_polars(alone)},
            lambda *_: same_features(*map(_head, ["ours.parquet", "theirs.parquet"])),
        )


@workload(1)
def start_up(scale: float) -> Contest:
    FLIGHTS.table(200).write_csv("small.csv")
    Path("script.feat").write_text(FLIGHTS.script)
    ours = Command([FEATDSL, "run", "script.feat", "small.csv", "-o", "out.csv"])
    return Contest("`featdsl run` on 200 rows", ours, {"import polars": _with_polars("")})


@workload(1)
def planning(scale: float) -> Iterator[Contest]:
    random = np.random.default_rng(0)
    wide = pl.DataFrame(random.normal(size=(100, round(10_000 * scale))))
    script = "impute * with mean; scale * standard"
    narrow, count = wide[:, :5], round(250 * scale)
    pair = "derive x{0} = column_{1} * {0} + column_0; scale x{0} standard\n"
    long = "".join(pair.format(at, at % 5) for at in range(count))
    jobs = {f"{wide.width:,} columns": (script, wide), f"{2 * count} statements": (long, narrow)}
    for title, job in jobs.items():
        yield Contest(f"{title}, planned", partial(featdsl.check, *job))
        yield Contest(f"{title}, fitted too", lambda job=job: featdsl.run(*job).train)


def _with_polars(code: str) -> Command:
    return Command([sys.executable, "-c", f"import polars as pl; {code}"])


def _head(path: str) -> pl.DataFrame:
    return pl.read_parquet(path, n_rows=100_000)
