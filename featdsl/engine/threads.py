"""Work on many columns at once, where one Polars query cannot say it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import current_thread

import polars as pl

_ROWS_WORTH_THREADS = 100_000


def side_by_side[Task, T](work: Callable[[Task], T], tasks: Sequence[Task], rows: int) -> list[T]:
    """The result of each task, which has so many rows to go through."""
    within = current_thread().name.startswith(__name__)  # a task that waited could wait forever
    if rows < _ROWS_WORTH_THREADS or len(tasks) < 2 or within:
        return [work(task) for task in tasks]
    return list(_pool().map(work, tasks))


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(pl.thread_pool_size(), __name__)
