"""One row at a time, from a dict, through a pipeline that is already fitted."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

import featdsl
from benchmarks.harness import Contest, workload
from benchmarks.transforms import DIAMONDS, FLIGHTS, Job, same_features

Row = dict[str, Any]


def each_row(transform: Callable[[Row], Any], rows: Sequence[Row]) -> list[Any]:
    return list(map(transform, rows))


def agree(ours: list[Row], theirs: list[Any]) -> None:
    stacked = np.vstack(theirs) if isinstance(theirs[0], np.ndarray) else pl.DataFrame(theirs)
    same_features(pl.DataFrame(ours), stacked)


def peers(job: Job, table: pl.DataFrame) -> dict[str, Callable[[Row], Any]]:
    """Neither takes a dict, so each gets the cheapest frame of one row that it accepts."""
    pipeline, schema = job.polars_ds_pipeline(table), table.schema
    transformer = job.column_transformer().fit(table.to_pandas())
    return {
        "polars-ds": lambda row: pipeline.transform(pl.DataFrame([row], schema)).row(0, named=True),
        "scikit-learn": lambda row: transformer.transform(pd.DataFrame([row])),
    }


@workload(1)
def one_row(scale: float) -> Iterator[Contest]:
    for job in FLIGHTS, DIAMONDS:
        table = job.table(1e5 * scale)
        rows = table.head(max(10, round(1000 * scale))).to_dicts()
        ours = featdsl.run(job.script, table).pipeline.transform_row
        yield Contest(
            f"`transform_row`, {job.item}",
            partial(each_row, ours, rows),
            {name: partial(each_row, peer, rows) for name, peer in peers(job, table).items()},
            agree,
            calls=len(rows),
        )
