"""Who works through the parts of a table. A job is a function of a part's place."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

type Job[T] = Callable[[int], T]
type Progress = Callable[[str, int, int], None]  # what is being done, how much, and of how much

# Polars spreads each part over the cores. A second fills the gaps; more would only take memory.
_AT_ONCE = 2


def quietly(label: str, done: int, total: int) -> None:
    """Progress that nobody watches."""


class Workers(Protocol):
    def session(self) -> AbstractContextManager[object]:
        """Keeps the workers at hand for several jobs."""

    def reduce[T](
        self, job: Job[T], count: int, merge: Callable[[T, T], T], done: Callable[[int], None]
    ) -> T:
        """The job's results for every part, merged in order. `done` hears of each part."""


class _ThisProcess:
    def session(self) -> AbstractContextManager[object]:
        return nullcontext()

    def reduce[T](
        self, job: Job[T], count: int, merge: Callable[[T, T], T], done: Callable[[int], None]
    ) -> T:
        return merge_in_pairs(in_order(job, count, done), merge)


HERE: Workers = _ThisProcess()


def in_order[T](
    job: Job[T], count: int, done: Callable[[int], None], at_once: int = _AT_ONCE
) -> Iterator[T]:
    """The job's result for each part, with the next few already under way."""
    with ThreadPoolExecutor(at_once) as pool:
        results = pool.map(job, range(count), buffersize=at_once)
        for at in range(count):
            yield next(results)  # unnamed, so that it is freed as soon as it has been used
            done(at)


def merge_in_pairs[T](items: Iterable[T], merge: Callable[[T, T], T]) -> T:
    """Merge as a balanced tree, so that growing summaries stay cheap and rounding stays small."""
    stack: list[T] = []
    for number, item in enumerate(items, 1):
        stack.append(item)
        for _ in range((number & -number).bit_length() - 1):
            stack[-2:] = [merge(*stack[-2:])]
    while len(stack) > 1:
        stack[-2:] = [merge(*stack[-2:])]
    return stack[0]
