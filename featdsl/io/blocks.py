"""Text files as blocks of whole rows, each of which can be read again from the disk."""

import codecs
import gzip
import os
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from io import TextIOWrapper
from pathlib import Path
from typing import Any

from featdsl.errors import FeatError
from featdsl.io.formats import STANDARD_STREAM, is_gzipped
from featdsl.io.locating import File, reading_errors

PART_BYTES = 64_000_000
LONGEST_ROW = 256_000_000  # bytes
_WINDOW = 1 << 16


class Text:
    """A file as UTF-8 that can be read at any place. If it is not that, a temporary copy is."""

    def __init__(self, file: File, encoding: str | None) -> None:
        self.name, self.path = str(file), file.path.absolute()
        recoded = encoding and codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig")
        is_stream = file.path == STANDARD_STREAM or not file.path.is_file()
        with reading_errors(self.name, EOFError, zlib.error):
            if recoded or is_stream or is_gzipped(file.path):
                self._copy(file.path, encoding if recoded else None)
            self._version = self._version_on_disk()
        self.size = self._version[0]
        self.start = len(codecs.BOM_UTF8) if self.read(0, 3) == codecs.BOM_UTF8 else 0

    def _copy(self, original: Path, encoding: str | None) -> None:
        descriptor, name = tempfile.mkstemp(prefix="featdsl-")
        self.path = Path(name)
        weakref.finalize(self, self.path.unlink, missing_ok=True)
        with ExitStack() as stack:
            target: Any = stack.enter_context(os.fdopen(descriptor, "wb"))
            source: Any = sys.stdin.buffer
            if original != STANDARD_STREAM:
                opened = gzip.open(original) if is_gzipped(original) else original.open("rb")  # noqa: SIM115
                source = stack.enter_context(opened)
            if encoding:
                source = TextIOWrapper(source, encoding, newline="")
                target = stack.enter_context(TextIOWrapper(target, "utf-8", newline=""))
            try:
                shutil.copyfileobj(source, target)
            except UnicodeError as error:
                cause = f"{self.name} is not {encoding} text"
                raise FeatError(cause, "check `read encoding=`") from error

    def _version_on_disk(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    def read(self, start: int, end: int) -> bytes:
        with reading_errors(self.name), self.path.open("rb") as file:
            if self._version_on_disk() != self._version:
                raise FeatError(f"{self.name} changed while it was being read", "run again")
            file.seek(start)
            return file.read(end - start)

    def decode(self, data: bytes, start: int) -> str:
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            raise self.not_utf8(start + error.start) from None

    def not_utf8(self, offset: int) -> FeatError:
        hint = 'save it as UTF-8, or name its encoding: `read encoding="cp1252"` or "utf-16", say'
        return FeatError(f"line {self.line_at(offset):,} of {self.name} is not UTF-8 text", hint)

    def line_at(self, offset: int) -> int:
        feeds = returns = 0
        for start in range(0, offset, _WINDOW):
            data = self.read(start, min(start + _WINDOW, offset))
            feeds, returns = feeds + data.count(b"\n"), returns + data.count(b"\r")
        return 1 + (feeds or returns)

    def blocks(self, start: int, row_end: Callable[[bytes], int]) -> Iterator[tuple[Block, bytes]]:
        """The text from `start`, less final blank lines. `row_end` finds the last whole row."""
        stop, size = self._end(start), PART_BYTES
        while start < stop:
            data = self.read(start, stop if start + size >= stop else self._cut(start, size))
            length = len(data) if start + len(data) == stop else row_end(data)
            if length:
                data = data[:length]
                yield Block(self, start, start + length), data
                start, size = start + length, PART_BYTES
            elif size < LONGEST_ROW:
                size *= 2
            else:
                place = f"the row at line {self.line_at(start):,} of {self.name}"
                cause = f"{place} is longer than the limit of {LONGEST_ROW // 10**6} MB"
                raise FeatError(cause, "look there for a quote that is never closed")

    def _cut(self, start: int, size: int) -> int:
        """A line's end is nearly always a row's, and stopping there saves a copy of the block."""
        tail = start + max(0, size - _WINDOW)
        window = self.read(tail, start + size)
        return tail + (line_end(window, len(window)) or len(window))

    def _end(self, start: int) -> int:
        tail = max(start, self.size - _WINDOW)
        return tail + len(self.read(tail, self.size).rstrip(b"\r\n"))


@dataclass(frozen=True)
class Block:
    text: Text
    start: int
    end: int

    def read(self) -> bytes:
        return self.text.read(self.start, self.end)

    def place(self, line: int) -> str:
        """A line of the block, counted from 0, as a message names it."""
        return f"line {self.text.line_at(self.start) + line:,} of {self.text.name}"


def line_end(data: bytes, before: int) -> int:
    """Where the last line ends, or 0. A carriage return at the very end may be half of a pair."""
    feed = data.rfind(b"\n", 0, before)
    return 1 + max(feed, data.rfind(b"\r", feed + 1, max(0, before - 1)))
