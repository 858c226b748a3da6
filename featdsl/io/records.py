"""JSON Lines, and JSON arrays of objects."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import msgspec
import polars as pl

from featdsl.errors import FeatError, first_line
from featdsl.io.blocks import Block, Text, line_end
from featdsl.io.cells import Grid, Scanned
from featdsl.io.conventions import Reading
from featdsl.io.formats import extension_of
from featdsl.io.locating import File, reading_errors

LARGEST_ARRAY = 500_000_000  # bytes; an array cannot be read in parts
_SHAPE = 'give one object for each row, such as {"a": 1}: one to a line, or all in an array'


@dataclass(frozen=True, eq=False)
class Records:
    block: Block
    is_array: bool
    is_untidy: bool = False
    schema: Mapping[str, pl.DataType] = field(default_factory=dict)

    def cells(self, dtypes: Mapping[str, pl.DataType]) -> dict[str, pl.Series]:
        schema = {
            name: dtype if dtype == pl.String or dtype.is_nested() else self.schema[name]
            for name, dtype in dtypes.items()
            if name in self.schema
        }
        if not schema:
            return {}
        data = self.block.read()
        with reading_errors(self.block.text.name):
            return _columns(
                pl.read_ndjson(self._tidy(data) if self.is_untidy else data, schema=schema)
            )

    def scan(self, data: bytes) -> Scanned:
        frame = None
        if not self.is_array:
            with suppress(pl.exceptions.PolarsError):
                frame = _parse(data)
        is_untidy = frame is None
        if frame is None:
            data = self._tidy(data)
            frame = self._parse_mixed(data)
        texts = [name for name, dtype in frame.schema.items() if dtype == pl.String]
        chunk = replace(self, is_untidy=is_untidy, schema=frame.schema)
        quoted = _only_quoted(data, texts)
        return Scanned(chunk, _columns(frame), frame.height, (), quoted, set(texts) - quoted)

    def _parse_mixed(self, data: bytes) -> pl.DataFrame:
        """Polars refuses `true` among numbers, but can read both as text."""
        with suppress(pl.exceptions.PolarsError):
            return _parse(data)
        try:
            found = pl.scan_ndjson(data, infer_schema_length=None).collect_schema()
            schema = {name: pl.String() if x.is_numeric() else x for name, x in found.items()}
            return pl.read_ndjson(data, schema=schema)
        except pl.exceptions.PolarsError as error:
            cause = f"the values of a key in {self.block.text.name} differ in type"
            hint = "a key's values must be all lists, all objects or all plain, and of one kind"
            raise FeatError(f"{cause}: {first_line(error)}", hint) from error

    def _tidy(self, data: bytes) -> bytes:
        """The block as Polars needs it. Python's reader also takes `NaN`, and places each fault."""
        text = self.block.text.decode(data, self.block.start)
        if self.is_array:
            rows = self._decode(text, 0)
            if odd := [at for at, row in enumerate(rows) if not isinstance(row, dict)]:
                cause = f"item {odd[0] + 1:,} of {self.block.text.name} is not an object"
                raise FeatError(cause, _SHAPE)
            return msgspec.json.Encoder().encode_lines(rows)
        tidied = bytearray()
        for at, line in enumerate(data.splitlines()):
            if line.strip():
                if not isinstance(row := self._decode(line.decode(), at), dict):
                    raise FeatError(f"{self.block.place(at)} is not an object", _SHAPE)
                tidied += msgspec.json.encode(row) + b"\n"
        return bytes(tidied)

    def _decode(self, text: str, line: int) -> Any:
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            place = self.block.place(line + getattr(error, "lineno", 1) - 1)
            cause = (
                f"{place} is not valid JSON: {getattr(error, 'msg', 'it is too long or too deep')}"
            )
            raise FeatError(cause, _SHAPE) from None


def _parse(data: bytes) -> pl.DataFrame:
    return (
        pl.DataFrame()
        if not data or data.isspace()
        else pl.read_ndjson(data, infer_schema_length=None)
    )


def _columns(frame: pl.DataFrame) -> dict[str, pl.Series]:
    return {column.name: column.alias("") for column in frame.get_columns()}


def _only_quoted(data: bytes, names: list[str]) -> set[str]:
    """Which of these text columns hold no bare number. Polars makes text of `1` beside `"NA"`."""
    if not names:
        return set()
    numbers = pl.read_ndjson(data, schema=dict.fromkeys(names, pl.Float64), ignore_errors=True)
    return {each.name for each in numbers.get_columns() if each.null_count() == len(each)}


def open_records(file: File, reading: Reading) -> Grid:
    text = Text(file, reading.encoding)
    if not text.read(text.start, text.start + 4096).lstrip().startswith(b"["):
        blocks = text.blocks(text.start, lambda data: line_end(data, len(data)))
        scan = _scan_object if extension_of(file.path) == ".json" else Records.scan
        return Grid(
            (partial(scan, Records(block, False), data) for block, data in blocks), text.size
        )
    if text.size > LARGEST_ARRAY:
        cause = f"{file} is larger than the limit of {LARGEST_ARRAY // 10**6} MB for a JSON array"
        raise FeatError(cause, "write one object to a line, which is read in parts")
    block = Block(text, text.start, text.size)
    return Grid([partial(Records(block, True).scan, block.read())], text.size)


def _scan_object(records: Records, data: bytes) -> Scanned:
    """A `.json` file may hold lines too, but `{"a": [1, 2]}` is not a row."""
    scanned, block = records.scan(data), records.block
    is_whole = block.start == block.text.start and scanned.height == 1
    if is_whole and all(column.dtype.is_nested() for column in scanned.cells.values()):
        raise FeatError(f"{block.text.name} holds one object, not rows", _SHAPE)
    return scanned
