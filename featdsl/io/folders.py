"""Making the files of a folder agree, or naming the one that does not."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from featdsl.errors import FeatError, listing
from featdsl.io.conventions import Reading
from featdsl.io.evidence import Evidence, survey
from featdsl.io.locating import File
from featdsl.io.parts import Dataset, Part
from featdsl.io.settling import Settlement, wanted_types
from featdsl.names import match_names

_AGREE = "make the files agree, or pick some of them with a glob"


def align_names(
    names: Collection[str], file: File, expected: Collection[str], first: File
) -> dict[str, str]:
    """The file's name for each column of the first file. Their order does not matter."""
    found = match_names(expected, names)
    if absent := [name for name, own in found.items() if own is None]:
        raise FeatError(f"{file} lacks {listing(absent)}, which {first} has", _AGREE)
    if extra := sorted(set(names).difference(found.values())):
        raise FeatError(f"{file} has {listing(extra)}, which {first} lacks", _AGREE)
    return {name: own or name for name, own in found.items()}


def check_alike(files: Sequence[File], formats: Sequence[str]) -> None:
    for file, format in zip(files, formats, strict=True):
        if format != formats[0]:
            raise FeatError(f"{file} is {format}, but {files[0]} is {formats[0]}", _AGREE)
        if file.keys.keys() != files[0].keys.keys():
            raise FeatError(f"{file} is not partitioned by the same keys as {files[0]}", _AGREE)


@dataclass(frozen=True, eq=False)
class Aligned:
    """A part of one file, with the names and types of the dataset and the keys of its folders."""

    part: Part
    schema: pl.Schema
    names: Mapping[str, str]
    keys: Mapping[str, Any]

    @property
    def height(self) -> int:
        return self.part.height

    def read(self, columns: Sequence[str]) -> pl.DataFrame:
        stored = [self.names[name] for name in columns if name in self.names]
        frame = self.part.read(stored) if stored else pl.DataFrame()
        return pl.DataFrame({name: self._column(frame, name) for name in columns})

    def _column(self, frame: pl.DataFrame, name: str) -> pl.Series:
        if name in self.names:
            return frame.get_column(self.names[name]).alias("").cast(self.schema[name])
        return pl.repeat(self.keys[name], self.height, dtype=self.schema[name], eager=True)


def join_files(
    files: Sequence[File], opened: Sequence[tuple[pl.Schema, list[Part]]], reading: Reading
) -> Dataset:
    """One dataset from files that carry their own types."""
    stored, source = dict(opened[0][0]), dict.fromkeys(opened[0][0], files[0])
    names = []
    for file, (own, _) in zip(files, opened, strict=True):
        names.append(align_names(own, file, stored, files[0]))
        for name, dtype in ((name, own[each]) for name, each in names[-1].items()):
            if stored[name] == pl.Null:
                stored[name], source[name] = dtype, file
            elif dtype not in (stored[name], pl.Null):
                cause = f"`{name}` is {dtype} in {file}, but {stored[name]} in {source[name]}"
                raise FeatError(cause, _AGREE)
    keys = _typed_keys(files, [key for key in files[0].keys if key not in stored], reading)
    schema = pl.Schema(stored | {key: values.dtype for key, values in keys.items()})
    parts: list[Part] = []
    for at, (own, own_parts) in enumerate(opened):
        values = {key: column[at] for key, column in keys.items()}
        parts += [x if own == schema else Aligned(x, schema, names[at], values) for x in own_parts]
    notes = [] if keys and not reading.missing else reading.notes_for_typed_data
    return Dataset(schema, parts, reading.trained_on(schema, {}), notes)


def _typed_keys(
    files: Sequence[File], keys: Sequence[str], reading: Reading
) -> dict[str, pl.Series]:
    """The values in `year=2024` folders, one for each file, typed as a text file's would be."""
    wanted = wanted_types(reading, keys)
    reading = reading.about([name for name, own in match_names(reading.types, keys).items() if own])
    texts = {key: pl.Series("", [file.keys[key] for file in files], pl.String) for key in keys}
    evidence = {key: Evidence(unquoted=True) for key in keys}
    for key, text in texts.items():
        evidence[key].add(survey(text, wanted.get(key), reading)[0], "the list of files", 1)
    spellings = Settlement(evidence, reading).spellings
    return {key: spellings[key].values(text, reading, {}) for key, text in texts.items()}
