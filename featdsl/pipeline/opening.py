"""Deciding where data is worked on: in memory, streamed here, or on a cluster."""

from collections.abc import Mapping
from typing import Any

from featdsl.engine.in_memory import MemoryTable
from featdsl.engine.streaming import KEPT_CELLS, Parts, StreamedTable
from featdsl.engine.table import Table
from featdsl.engine.workers import HERE, Progress, Workers, quietly
from featdsl.io.datasets import Dataset, Loaded
from featdsl.version import __version__
lazy from featdsl.engine.cluster import Cluster

type Address = Any
"""`local`, a scheduler's address such as `tcp://HOST:8786`, or a Dask `Client`."""


def workers_at(cluster: Address | None, packages: Mapping[str, str]) -> Workers:
    """This process, or a cluster whose workers must have these versions of these packages."""
    if cluster is None:
        return HERE
    return Cluster(cluster, {**packages, "featdsl": __version__})


def table_of(dataset: Dataset, workers: Workers = HERE, progress: Progress = quietly) -> Table:
    cells = len(dataset.schema) * sum(part.height for part in dataset.parts)
    if all(isinstance(part, Loaded) for part in dataset.parts) or (
        workers is HERE and cells <= KEPT_CELLS
    ):
        return MemoryTable(dataset.whole())
    return StreamedTable(Parts(dataset.schema, dataset.parts), workers, progress)
