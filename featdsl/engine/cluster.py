"""Workers on a Dask cluster. Scheduling, and running a lost task again, are Dask's."""

import logging
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from featdsl.engine.shipping import pack, unpack
from featdsl.engine.workers import Job, merge_in_pairs
from featdsl.errors import FeatError
from featdsl.numerics.parallel import spreading_over

try:
    import distributed
except ImportError as error:
    raise FeatError(
        "a cluster needs Dask", 'install it: `pip install "dask[distributed]"`'
    ) from error


PATIENCE_SECONDS = 5
_ADDRESS = re.compile(r"(tcp|tls)://(\[[\w:.]+\]|[\w.-]+):[0-9]{1,5}")


@contextmanager
def connected(cluster: str | distributed.Client) -> Iterator[distributed.Client]:
    """A client for `local`, for a scheduler's address, or the user's own, which is left open."""
    with ExitStack() as stack:
        if isinstance(cluster, distributed.Client):
            yield cluster
        elif cluster == "local":
            yield stack.enter_context(_client(stack.enter_context(_on_this_machine())))
        elif isinstance(cluster, str) and _ADDRESS.fullmatch(cluster):
            yield stack.enter_context(_client(cluster))
        else:
            hint = "write `local`, or a scheduler's address such as `tcp://HOST:8786`"
            raise FeatError(f"`{cluster}` is not a cluster", hint)


def _on_this_machine() -> Any:
    return distributed.LocalCluster(
        host="127.0.0.1",
        # The dashboard would listen on every interface, whatever `host` says.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        threads_per_worker=1,
        env={"POLARS_MAX_THREADS": "1"},
        silence_logs=logging.CRITICAL,
    )


def _client(address: Any) -> Any:
    try:
        return distributed.Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        hint = "check the address, and that `dask scheduler` is running there"
        raise FeatError(f"no Dask scheduler answers at {address}", hint) from error


def _require(client: distributed.Client, packages: Mapping[str, str]) -> None:
    """Raise unless there are workers, and each has these very versions."""

    def versions() -> dict[str, str]:  # nested, so that it travels to a worker without featdsl
        from importlib.metadata import distributions

        return {each.name: each.version for name in names for each in distributions(name=name)}

    names = list(packages)
    try:
        client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
    except TimeoutError:
        raise FeatError("the cluster has no workers", "start some with `dask worker`") from None
    for worker, installed in client.run(versions).items():
        for package, version in packages.items():
            if (found := installed.get(package)) != version:
                has = f"has `{package}` {found}" if found else f"lacks `{package}`"
                hint = f"install {package} {version} on every worker, and start them again"
                raise FeatError(f"the worker {worker} {has}", hint)


@dataclass(eq=False)
class Cluster:
    address: str | distributed.Client
    packages: Mapping[str, str]
    _client: distributed.Client | None = None

    @contextmanager
    def session(self) -> Iterator[distributed.Client]:
        if self._client is not None:
            yield self._client
            return
        with connected(self.address) as client:
            _require(client, self.packages)
            self._client = client
            try:
                with spreading_over(self._map, sum(client.nthreads().values())):
                    yield client
            finally:
                self._client = None

    def reduce[T](
        self, job: Job[T], count: int, merge: Callable[[T, T], T], done: Callable[[int], None]
    ) -> T:
        with self.session() as client, _faults():
            packed = _shipped(client, (job, merge))
            parts = client.map(_work, [packed] * count, range(count), pure=False)
            whole = merge_in_pairs(parts, partial(client.submit, _merge, packed, pure=False))
            places = {part.key: at for at, part in enumerate(parts)}
            finishing = distributed.as_completed(parts, loop=client.loop)
            del parts  # so that Dask may free each summary once it is merged
            try:
                for part in finishing:
                    if part.status == "error":
                        part.result()
                    done(places[part.key])
                result: T = whole.result()
            finally:
                client.cancel([whole, *finishing.futures])
        return result

    def _map[T](self, work: Callable[[Any], T], tasks: Sequence[Any]) -> Iterator[T]:
        with self.session() as client, _faults():
            packed = _shipped(client, (partial(_do_task, work, tasks),))
            for future in client.map(_work, [packed] * len(tasks), range(len(tasks)), pure=False):
                yield future.result()


def _shipped(client: distributed.Client, functions: tuple[Callable[..., Any], ...]) -> Any:
    """A task's result, unlike scattered data, is made again when its worker is lost."""
    with warnings.catch_warnings(action="ignore"):  # of its size, if it holds rows
        return client.submit(bytes, pack(functions), pure=False)


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except distributed.KilledWorker as error:
        cause = "workers kept dying on the same part of the work"
        raise FeatError(cause, "give each more memory, or write smaller row groups") from error
    except (distributed.CancelledError, OSError) as error:
        raise FeatError("the connection to the scheduler was lost", "run again") from error


_unpacked = lru_cache(maxsize=1)(unpack)


def _work(packed: bytes, at: int) -> Any:
    return _unpacked(packed)[0](at)


def _merge(packed: bytes, first: Any, second: Any) -> Any:
    return _unpacked(packed)[1](first, second)


def _do_task[T](work: Callable[[Any], T], tasks: Sequence[Any], at: int) -> T:
    return work(tasks[at])
