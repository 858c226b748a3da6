"""What a benchmark is, and how one is measured.

A module in this folder holds workloads: functions that take a scale (1 is the usual size), prepare
whatever is not to be timed, and return a `Contest`, or yield several.
"""

import gc
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SMOKE_SCALE = 0.01  # the scale of `--smoke`, at which every workload must still make sense
_SECONDS_EACH, _FEWEST_RUNS, _MOST_RUNS = 0.3, 5, 20
_LONGEST_REPEATED = 30  # seconds


@dataclass(frozen=True)
class Command:
    """A contender that is a process of its own, so its time and memory include starting up."""

    arguments: Sequence[str | Path]


Contender = Callable[[], Any] | Command


@dataclass(frozen=True)
class Contest:
    """One job, done by featdsl and by its peers."""

    title: str  # with the table and its size
    ours: Contender
    peers: Mapping[str, Contender] = field(default_factory=dict)
    # Raises unless our answer agrees with a peer's. A command's answer is its stdout.
    agree: Callable[[Any, Any], object] | None = None
    skipped: Sequence[str] = ()  # peers that would take more than a few minutes at this size
    calls: int = 1  # how many times a contender does the job; times are per call
    remark: Callable[[Any], str] | None = None  # something more to print, from our answer


Workload = Callable[[float], Contest | Iterable[Contest]]
WORKLOADS: dict[str, tuple[Workload, Sequence[float]]] = {}


def workload(*scales: float) -> Callable[[Workload], Workload]:
    """Register a workload at these scales. Each runs in a new process, in an empty directory."""

    def register(function: Workload) -> Workload:
        name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        WORKLOADS[name] = function, scales or (0.1, 1, 10)
        return function

    return register


@dataclass(frozen=True)
class Measure:
    seconds: float  # the best of the repeats
    megabytes: float  # the peak; for a function, above what the process held before
    answer: Any


def measure(contender: Contender, repeat: bool = True) -> Measure:
    """Run once, and again while that is quick, so that imports and cold caches do not count."""
    once = _process if isinstance(contender, Command) else _call
    first = once(contender)
    times = [first.seconds]
    while repeat and len(times) < _MOST_RUNS and _wants_more(times):
        times.append(once(contender).seconds)
    return Measure(min(times), first.megabytes, first.answer)


def _wants_more(times: Sequence[float]) -> bool:
    if len(times) == 1:  # a first run pays for memory that the system has yet to hand over
        return times[0] < _LONGEST_REPEATED
    return sum(times[1:]) < _SECONDS_EACH if len(times) >= _FEWEST_RUNS else sum(times) < 5


def _call(function: Any) -> Measure:
    gc.collect()
    gc.freeze()  # or else the next collection would go through every import again
    Path("/proc/self/clear_refs").write_text("5")  # Linux forgets the peak so far
    before, start = _status("VmRSS"), time.perf_counter()
    answer = function()
    return Measure(time.perf_counter() - start, _status("VmHWM") - before, answer)


def _status(name: str) -> float:
    return int(Path("/proc/self/status").read_text().split(f"{name}:")[1].split()[0]) / 1024


def _process(command: Any) -> Measure:
    launcher = [sys.executable, "-I", Path(__file__).with_name("launch.py"), "usage.txt"]
    ended = subprocess.run([*launcher, *command.arguments], capture_output=True, text=True)
    if ended.returncode:
        raise RuntimeError(f"{command.arguments} failed:\n{ended.stderr}")
    seconds, kilobytes = map(float, Path("usage.txt").read_text().split())
    return Measure(seconds, kilobytes / 1024, ended.stdout)
