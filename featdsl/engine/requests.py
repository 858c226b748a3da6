"""How an operator asks: it awaits a request, and the planner resumes it with the answer.

There is no event loop. A coroutine yields a list of requests and is sent a list of replies.
"""

from collections.abc import Awaitable, Callable, Generator
from typing import Any

type Asking[T] = Generator[list[Request[Any]], list[Any], T]


class Request[T]:
    def __await__(self) -> Asking[T]:
        (reply,) = yield [self]
        return self.accept(reply)

    def accept(self, reply: Any) -> T:
        answer: T = reply
        return answer


def drive[T](awaitable: Awaitable[T], reply: Callable[[list[Request[Any]]], list[Any]]) -> T:
    """Run a coroutine to its end, replying to each round of requests."""
    coroutine, replies = awaitable.__await__(), None
    try:
        while True:
            replies = reply(coroutine.send(replies))
    except StopIteration as finished:
        result: T = finished.value
        return result
    finally:
        coroutine.close()


class together[T]:
    """Await several requests or coroutines at once, so that one pass over the data serves all."""

    def __init__(self, *awaitables: Awaitable[T]) -> None:
        self.awaitables = awaitables

    def __await__(self) -> Asking[list[T]]:
        tasks = [each.__await__() for each in self.awaitables]
        results: list[Any] = [None] * len(tasks)
        inbox: dict[int, list[Any] | None] = dict.fromkeys(range(len(tasks)))
        try:
            while True:
                waiting: dict[int, list[Request[Any]]] = {}
                for index, replies in inbox.items():
                    try:
                        waiting[index] = tasks[index].send(replies)
                    except StopIteration as finished:
                        results[index] = finished.value
                if not waiting:
                    return results
                answers = iter((yield [*asked for asked in waiting.values()]))
                inbox = {index: [next(answers) for _ in asked] for index, asked in waiting.items()}
        finally:
            for task in tasks:
                task.close()
