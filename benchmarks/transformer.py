"""`FeatTransformer` against the `ColumnTransformer` that it replaces, pandas in and NumPy out."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import featdsl
from benchmarks.harness import Contest, workload
from benchmarks.transforms import DIAMONDS, FLIGHTS


def same_arrays(ours: Any, theirs: Any) -> None:
    rows = slice(None, None, max(1, len(ours) // 10_000))
    np.testing.assert_allclose(ours[rows], theirs[rows], rtol=1e-9, atol=1e-9)


@workload(0.001, 1)
def pandas_frames(scale: float) -> Iterator[Contest]:
    for job in FLIGHTS, DIAMONDS:
        table = job.table(max(100, 1e6 * scale)).to_pandas()
        ours, theirs = featdsl.FeatTransformer(job.script), job.column_transformer()
        for method in "fit_transform", "transform":
            mine, peer = (
                partial(getattr(each.fit(table), method), table) for each in (ours, theirs)
            )
            title = f"`{method}`, {job.item}, {len(table):,} rows"
            yield Contest(title, mine, {"ColumnTransformer": peer}, same_arrays)
