"""Refusing work that cannot fit in memory, before the system ends it without a word."""

from pathlib import Path

lazy import psutil

from featdsl.errors import FeatError

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_SURELY_FITS = 2**26
COPIES = 3  # what is gathered is then joined, and reordered or converted
_FEWER_ROWS = (
    "give it fewer rows: models, `select`, `importance` and `knn` take `sample=N`, "
    "and any step can follow a `filter`"
)


def available() -> int:
    free: int = psutil.virtual_memory().available
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else "max"
    return free if limit == "max" else min(free, int(limit) - psutil.Process().memory_info().rss)


def fits(size: int, copies: int = COPIES) -> bool:
    return size < _SURELY_FITS or size * copies < available()


def require(size: int, what: str, hint: str = _FEWER_ROWS, copies: int = COPIES) -> None:
    """Raise unless so many bytes can be held and worked on."""
    if not fits(size, copies):
        raise FeatError(
            f"holding {what} in memory takes about "
            f"{_readable(size * copies)}, and {_readable(available())} is free",
            hint,
        )


def _readable(size: int) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"
