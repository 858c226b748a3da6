"""The files that a path stands for: itself, those in a folder, or those that match a glob."""

import glob
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from featdsl.errors import FeatError, closest, first_line
from featdsl.io.formats import STANDARD_STREAM, known_format

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class File:
    path: Path  # as the user would write it
    keys: Mapping[str, str | None] = field(default_factory=dict)  # from `year=2024` folders

    def __str__(self) -> str:
        return "standard input" if self.path == STANDARD_STREAM else str(self.path)


def locate(path: Path, expected: Collection[str] = ()) -> tuple[list[File], list[Path]]:
    """The tables in name order, and the files beside them that are in no known format.

    A `key=value` folder in the path itself gives a column only if that column is `expected`.
    """

    def file(each: Path, root: Path) -> File:
        outer = {key: text for key, text in _keys(each).items() if key in expected}
        return File(each, outer | _keys(each.relative_to(root)))

    with reading_errors(path):
        if path.is_dir():
            root, found = path, list(_within(path))
        elif path == STANDARD_STREAM or path.exists():
            return [file(path, path)], []
        elif glob.has_magic(str(path)):
            root = Path(*takewhile(lambda part: not glob.has_magic(part), path.parts))
            matches = map(Path, glob.iglob(str(path), recursive=True))  # noqa: PTH207
            found = [*_within(match) for match in matches]
        else:
            raise _absent(path)
    shown = sorted({each for each in found if not _is_hidden(each.relative_to(root))})
    tables = [file(each, root) for each in shown if known_format(each)]
    if not tables:
        what = "there is no table in" if root == path else "there is no table that matches"
        raise FeatError(f"{what} {path}", "check the path, and the extensions of the files")
    return tables, [each for each in shown if not known_format(each)]


def _within(path: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:  # or else a folder that cannot be read is passed over
        raise error

    if not path.is_dir():
        yield path
        return
    for folder, _, names in os.walk(path, onerror=refuse, followlinks=True):
        yield from (Path(folder, name) for name in names)


def _is_hidden(relative: Path) -> bool:
    """`.crc` files, Spark's `_SUCCESS` and `_temporary`, and Excel's `~$` lock files."""
    return any(part.startswith((".", "_", "~$")) and "=" not in part for part in relative.parts)


def _keys(relative: Path) -> dict[str, str | None]:
    pairs = [part.split("=", 1) for part in relative.parts[:-1] if "=" in part]
    return {
        unquote(key): None if text in ("", _HIVE_NULL) else unquote(text) for key, text in pairs
    }


def _absent(path: Path) -> FeatError:
    beside = [each.name for each in path.parent.glob("*")]
    close = closest(path.name, beside[:1000])
    hint = f"did you mean {path.with_name(close)}?" if close else "check the path"
    return FeatError(f"there is no file {path}", hint)


@contextmanager
def reading_errors(name: object, *also: type[Exception]) -> Iterator[None]:
    """Report a failure to read as a fault in the file of this name."""
    faults: tuple[type[BaseException], ...]
    faults = (pl.exceptions.PolarsError, pl.exceptions.PanicException, *also)
    try:
        yield
    except OSError as error:
        cause = f"cannot read {error.filename or name}: {first_line(error)}"
        raise FeatError(cause, "check the file and its path") from error
    except faults as error:
        hint = "check that the file is whole, and in the format that its extension says"
        raise FeatError(f"cannot read {name}: {first_line(error)}", hint) from error
