"""Tables that stream: their time and memory, and what streaming costs."""

import sys
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from polars.testing import assert_frame_equal
from pyarrow.parquet import ParquetWriter

from benchmarks.harness import Command, Contest, workload
from benchmarks.tables import real
from benchmarks.transforms import FEATDSL

NUMBERS = ["dep_time", "dep_delay", "arr_time", "air_time", "distance", "hour"]
SCRIPT = f"""
target late
split test=0.2
impute {", ".join(NUMBERS)} with median
scale {", ".join(NUMBERS)} robust
onehot carrier, origin
encode dest with target
"""
ROW_GROUP = 1_000_000
IN_MEMORY = (
    "import featdsl, polars as pl;"
    "featdsl.run('script.feat', pl.read_parquet('in.parquet')).write('theirs.parquet')"
)


def _groups(rows: int) -> Iterator[pl.DataFrame]:
    """The flights, drawn again and again, with noise so that the numbers seldom repeat."""
    flights = real("nycflights13", "flights").drop_nulls("dep_delay")
    table = flights.select(*NUMBERS, "carrier", "origin", "dest", late=pl.col("arr_delay") > 15)
    for start in range(0, rows, ROW_GROUP):
        height = min(ROW_GROUP, rows - start)
        noise = pl.int_range(height).shuffle(seed=start) / ROW_GROUP
        drawn = table.sample(height, with_replacement=True, seed=start)
        yield drawn.with_columns(pl.col("dep_delay", "air_time") + noise)


def _prepare(rows: float) -> str:
    Path("script.feat").write_text(SCRIPT)
    schema = next(_groups(1)).to_arrow().schema
    with ParquetWriter("in.parquet", schema, compression="zstd") as writer:
        for group in _groups(round(rows)):
            writer.write_table(group.to_arrow(), ROW_GROUP)
    return f"{round(rows):,} rows of {len(schema)} columns"


def _run(data: str, output: str, *options: str) -> list[str | Path]:
    return [FEATDSL, "run", "script.feat", data, "-o", output, *options]


def _same_test_rows(*_: object) -> None:
    heads = [pl.read_parquet(f"{who}.test.parquet", n_rows=100_000) for who in ("ours", "theirs")]
    assert_frame_equal(*heads, rel_tol=1e-12)


@workload(0.1, 1)
def large(scale: float) -> Contest:
    title, ours = _prepare(1e8 * scale), _run("in.parquet", "ours.parquet")
    many = ["env", "POLARS_MAX_THREADS=16", *_run("in.parquet", "theirs.parquet")]
    return Contest(title, Command(ours), {"with 16 threads": Command(many)}, _same_test_rows)


@workload(0.4, 1)
def against_memory(scale: float) -> Contest:
    title, ours = _prepare(1e7 * scale), _run("in.parquet", "ours.parquet")
    peers = {"all in memory": Command([sys.executable, "-c", IN_MEMORY])}
    return Contest(title, Command(ours), peers, _same_test_rows)


@workload(1)
def large_csv(scale: float) -> Contest:
    Path("script.feat").write_text(SCRIPT)
    rows = round(2e7 * scale)
    with Path("in.csv").open("wb") as file:
        for at, group in enumerate(_groups(rows)):
            group.write_csv(file, include_header=at == 0)
    title = f"{rows:,} rows, {Path('in.csv').stat().st_size / 1e9:.1f} GB of CSV"
    return Contest(title, Command(_run("in.csv", "ours.parquet")))


@workload(1)
def local_cluster(scale: float) -> Contest:
    title = _prepare(1.2e7 * scale)
    spread = _run("in.parquet", "ours.parquet", "--cluster", "local")
    alone = {"one process": Command(_run("in.parquet", "theirs.parquet"))}
    return Contest(f"{title}, on a local cluster", Command(spread), alone, _same_test_rows)
