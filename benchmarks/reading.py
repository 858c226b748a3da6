"""Reading text files, against Polars given the right schema; and the cost of each refusal."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

from benchmarks.harness import Command, Contest, workload
from featdsl.io.datasets import open_data

_ROWS_IN_500_MB = 6_400_000

# Run by itself, so that its time and memory include starting up.
_REFUSED = """
import sys
from featdsl import FeatError, run
try:
    run(sys.argv[1], sys.argv[2])
except FeatError as error:
    print(error.cause)
else:
    sys.exit("it was not refused")
"""
_STREAMED = """
import sys
from featdsl.io.datasets import open_data
data = open_data(sys.argv[1])
print(sum(part.read(data.schema.names()).height for part in data.parts))
"""


def orders(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "id": np.arange(rows),
            "day": pl.Series(random.integers(18_000, 20_000, rows)).cast(pl.Date),
            "city": pl.Series(["Oslo", "Lima", "New York"]).gather(random.integers(0, 3, rows)),
            "items": random.integers(1, 50, rows),
            "price": random.gamma(2, 40, rows).round(2),
            "weight": pl.Series(random.normal(size=rows)).scatter(range(0, rows, 50), None),
            "score": random.random(rows),
            "paid": random.random(rows) < 0.9,
        }
    )


def read(path: Path) -> pl.DataFrame:
    return open_data(path).whole()


def against_polars(table: pl.DataFrame, path: Path) -> Contest:
    is_csv = path.suffix == ".csv"
    table.write_csv(path) if is_csv else table.write_ndjson(path)
    peer = partial(pl.read_csv if is_csv else pl.read_ndjson, path, schema=table.schema)
    size = f"{table.height:,} × {table.width:,}, {path.stat().st_size / 1e6:,.0f} MB"
    return Contest(f"{path}, {size}", partial(read, path), {"Polars": peer}, assert_frame_equal)


@workload(0.1, 1)
def clean_files(scale: float) -> Iterator[Contest]:
    yield against_polars(orders(int(_ROWS_IN_500_MB * scale)), Path("orders.csv"))
    yield against_polars(orders(int(_ROWS_IN_500_MB * scale / 5)), Path("orders.jsonl"))


@workload(0.1, 1)
def wide_file(scale: float) -> Contest:
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(200, int(10_000 * scale))))
    return against_polars(table, Path("wide.csv"))


@workload(1, 3)
def file_in_parts(scale: float) -> Contest:
    path, piece = Path("large.csv"), orders(int(_ROWS_IN_500_MB * scale / 10))
    with path.open("wb") as file:
        for at in range(20):
            piece.write_csv(file, include_header=at == 0)
    title = f"opening {path.stat().st_size / 1e6:,.0f} MB and reading each part"
    return Contest(title, Command([sys.executable, "-c", _STREAMED, path]))


@workload(1)
def refusals(_: float) -> Iterator[Contest]:
    codes = pl.int_range(10_000).cast(pl.String)
    numbers = pl.DataFrame(np.random.default_rng(0).normal(size=(100, 41)))
    cases = {
        "script size": ("keep *\n" * 200_000, numbers),
        "nesting": ("derive y = " + "(" * 5000 + "1" + ")" * 5000, numbers),
        "levels": ("onehot x", pl.select(x=pl.int_range(1_000_000).cast(pl.String))),
        "columns": ("onehot *", pl.select(codes.alias(f"c{at}") for at in range(100))),
        "subsets": ("target column_0\nselect exhaustive k=20 model=linear", numbers),
    }
    for limit, (script, table) in cases.items():
        Path("script.feat").write_text(script)
        table.write_parquet("table.parquet")
        command = Command([sys.executable, "-c", _REFUSED, "script.feat", "table.parquet"])
        yield Contest(f"past the limit on {limit}", command, remark=str.strip)
