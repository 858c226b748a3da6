"""Run the benchmarks: `python -m benchmarks [MODULE[.WORKLOAD] ...] [--scale S] [--smoke]`."""

import argparse
import compileall
import contextlib
import multiprocessing
import pkgutil
import statistics
import sys
import tempfile
import traceback
import warnings
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

from joblib.externals.loky import get_reusable_executor

from benchmarks.harness import SMOKE_SCALE, WORKLOADS, Contest, Measure, measure

HERE = Path(__file__).resolve().parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="modules or workloads; by default, all")
    parser.add_argument("--scale", type=float, action="append", help="in place of the usual ones")
    parser.add_argument("--smoke", action="store_true", help="once each, on tiny tables")
    options = parser.parse_args()
    compileall.compile_dir(HERE.parent / "featdsl", quiet=1)
    every = [each.name for each in pkgutil.iter_modules([str(HERE)]) if each.name != "__main__"]
    failed = []
    for wanted in options.only or every:
        import_module(f"benchmarks.{wanted.partition('.')[0]}")
        ratios: dict[float, list[float]] = {}
        for name in [name for name in WORKLOADS if f"{name}.".startswith(f"{wanted}.")]:
            for scale in [SMOKE_SCALE] if options.smoke else options.scale or WORKLOADS[name][1]:
                try:
                    ratios.setdefault(scale, []).extend(_apart(name, scale, options.smoke))
                except Exception:
                    traceback.print_exc()
                    failed.append(f"{name} at scale {scale}")
        for scale, each in ratios.items() if wanted == "operators" else ():
            mean, least = statistics.geometric_mean(each), min(each)
            print(f"operators at scale {scale}: geometric mean {mean:.2f}x, least {least:.2f}x")
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


def _apart(name: str, scale: float, smoke: bool) -> list[float]:
    # By its importable name: a spawned process does not load a package's `__main__` by itself.
    target = import_module("benchmarks.__main__").run_workload
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(target, name, scale, smoke).result()


def run_workload(name: str, scale: float, smoke: bool) -> list[float]:
    """Print each contest, and give the ratio of its fastest peer."""
    closest = []
    warnings.simplefilter("ignore")
    import_module(f"benchmarks.{name.partition('.')[0]}")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        contests = WORKLOADS[name][0](scale)
        for contest in [contests] if isinstance(contests, Contest) else contests:
            print(f"{name}: {contest.title}")
            ours = measure(contest.ours, repeat=not smoke)
            remark = f"  {contest.remark(ours.answer)}" if contest.remark else ""
            print(_line("featdsl", ours, contest) + remark, flush=True)
            ratios = []
            for peer, contender in contest.peers.items():
                theirs = measure(contender, repeat=not smoke)
                if contest.agree:
                    contest.agree(ours.answer, theirs.answer)
                ratios.append(theirs.seconds / ours.seconds)
                print(f"{_line(peer, theirs, contest)} {ratios[-1]:9.2f}x", flush=True)
            closest += sorted(ratios)[:1]
            for peer in contest.skipped:
                print(f"  {peer:<22} skipped: it would take more than a few minutes")
    # Idle workers would otherwise keep this process alive for five minutes.
    get_reusable_executor().shutdown()
    return closest


def _line(who: str, result: Measure, contest: Contest) -> str:
    return f"  {who:<22} {result.seconds / contest.calls * 1e3:12.4f} ms {result.megabytes:7.0f} MB"


if __name__ == "__main__":
    main()
