"""Use every core, once the work is large enough to repay it."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, partial
from multiprocessing import active_children, parent_process
from time import perf_counter
from typing import Any

from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import ThreadpoolController

type Map = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]

STARTUP_SECONDS = 2.0  # A new worker has to import scikit-learn.
DISPATCH_SECONDS = 0.05
SHARES_PER_CORE = 2

_cluster: ContextVar[tuple[Map, int] | None] = ContextVar("cluster", default=None)


@cache
def cores() -> int:
    return int(cpu_count())


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    """On small matrices, BLAS threads spend longer waiting for each other than working."""
    limit: AbstractContextManager[Any] = _thread_pools().limit(limits=1, user_api="blas")
    return limit


def on_every_core() -> AbstractContextManager[Any]:
    """Let scikit-learn use threads where `n_jobs` is not set, unless this is itself a worker."""
    threads: AbstractContextManager[Any] = parallel_config(
        backend="threading", n_jobs=1 if parent_process() else cores()
    )
    return threads


def even_shares(count: int, most: int) -> list[slice]:
    """Cut `count` items into at most `most` runs of nearly equal length."""
    parts = min(count, most)
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


def in_threads[Task, Result](work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """Map work that releases the GIL. Unlike numba's own pool, this is safe to fork and nest."""
    if len(tasks) == 1:
        return [work(tasks[0])]
    with ThreadPoolExecutor(cores()) as pool:
        # NumPy keeps its error state in the context, which new threads do not inherit.
        futures = [pool.submit(copy_context().run, work, task) for task in tasks]
        return [future.result() for future in futures]


@contextmanager
def spreading_over(remote_map: Map, threads: int) -> Iterator[None]:
    """Have `Workers` use a cluster, in place of this machine's other cores."""
    token = _cluster.set((remote_map, threads))
    try:
        yield
    finally:
        _cluster.reset(token)


class Workers:
    """Maps tasks in this process at first, and in others when that would finish sooner."""

    def __init__(self) -> None:
        self._serial_seconds = 0.0
        self._map, self._threads = _cluster.get() or (_through_joblib, cores())

    def map[Task, Result](
        self, work: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> Iterator[Result]:
        """The results, in the order of the tasks."""
        quickest = float("inf")  # The mean would count imports and caches that warm up once.
        for done, task in enumerate(tasks):
            if done and self._worth_spreading(quickest, len(tasks) - done):
                yield from self._spread(work, tasks[done:])
                return
            start = perf_counter()
            result = work(task)
            elapsed = perf_counter() - start
            self._serial_seconds += elapsed
            quickest = min(quickest, elapsed)
            yield result

    def _worth_spreading(self, seconds_each: float, remaining: int) -> bool:
        seconds = seconds_each * remaining
        if min(self._threads, remaining) < 2 or seconds < DISPATCH_SECONDS:
            return False
        if self._map is not _through_joblib:
            return True
        # joblib keeps its workers for some minutes. Without them, a caller that has come back
        # often is taken to come back as often again.
        started = any(child.name.startswith("Loky") for child in active_children())
        return started or self._serial_seconds + seconds > 2 * STARTUP_SECONDS

    def _spread[Task, Result](
        self, work: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> Iterator[Result]:
        shares = [tasks[each] for each in even_shares(len(tasks), SHARES_PER_CORE * self._threads)]
        for results, raised in self._map(partial(_run_share, work), shares):
            for category, message in dict.fromkeys(raised):
                warnings.warn(message, category, stacklevel=2)
            yield from results


def _through_joblib[Task, Result](
    work: Callable[[Task], Result], tasks: Sequence[Task]
) -> Iterable[Result]:
    parallel = Parallel(n_jobs=-1, return_as="generator", batch_size=1)
    results: Iterable[Result] = parallel(delayed(work)(task) for task in tasks)
    return results


def _run_share[Task, Result](
    work: Callable[[Task], Result], tasks: Sequence[Task]
) -> tuple[list[Result], list[tuple[type[Warning], str]]]:
    """Warnings do not cross processes, so they travel back with the results."""
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        results = [work(task) for task in tasks]
    return results, [(warning.category, str(warning.message)) for warning in raised]
