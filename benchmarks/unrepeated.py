"""The operators that gain most where values repeat, on values that hardly do."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from benchmarks.harness import Contest, workload
from benchmarks.operators import NUMBERS, curves, flights, titles, vectorizing
from benchmarks.peers import Bench
from benchmarks.tables import resampled


@workload(1)
def numbers(scale: float) -> Iterator[Contest]:
    whole = flights(scale, NUMBERS)
    fractions = pl.DataFrame(np.random.default_rng(0).random(whole.shape), NUMBERS)
    return curves(Bench(whole + fractions))


@workload(1)
def texts(scale: float) -> Iterator[Contest]:
    title = pl.col("title")
    return vectorizing(resampled(titles(), 1e6 * scale).select(title + " " + title.shuffle(0)))
