"""The file formats, by extension."""

from __future__ import annotations

from pathlib import Path

from featdsl.errors import FeatError, listing

_BY_EXTENSION = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".csv": "csv",
    ".arrow": "ipc",
    ".ipc": "ipc",
    ".feather": "ipc",
    ".jsonl": "ndjson",
    ".ndjson": "ndjson",
}


def format_of(path: Path) -> str:
    if (extension := path.suffix.lower()) not in _BY_EXTENSION:
        hint = f"the extension picks the format: {listing(_BY_EXTENSION, 20)}"
        raise FeatError(f"{path} is in no known format", hint)
    return _BY_EXTENSION[extension]
