"""Files of cells as one dataset, with types that fit every row of every file.

Each chunk is scanned once for evidence. A small dataset keeps what was scanned; a large one keeps
only where its chunks are. Either way the same spellings make the values, so the two cannot differ.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from featdsl.errors import FeatError, counted
from featdsl.io.cells import Chunk, Grid, Scanned
from featdsl.io.conventions import Reading, Style
from featdsl.io.evidence import Evidence, Readings, Spelling, keep_decimal_points, survey
from featdsl.io.folders import align_names
from featdsl.io.locating import File, reading_errors
from featdsl.io.parts import Dataset, Loaded, Part
from featdsl.io.settling import Settlement, look_alikes, wanted_types
from featdsl.names import match_names

LARGE_BYTES = 600_000_000  # of text, in all; more than this stays on the disk

type Surveys = Mapping[str, tuple[Evidence, Readings]]
type Held = Mapping[str, tuple[pl.Series, Readings]]  # by the names that the dataset uses


@dataclass(eq=False)
class Rows:
    """A chunk as a part of a dataset."""

    chunk: Chunk
    file: File
    names: Mapping[str, str]  # the file's name for each of the dataset's columns
    length: int
    skipped: Sequence[int]
    reading: Reading
    spellings: Mapping[str, Spelling] = field(default_factory=dict)

    @property
    def height(self) -> int:
        return self.length - len(self.skipped)

    def read(self, columns: Sequence[str]) -> pl.DataFrame:
        return self.frame(columns, {})

    def frame(self, columns: Sequence[str], held: Held) -> pl.DataFrame:
        spellings = {name: self.spellings[name] for name in columns}
        # A column that later rows made text must be read again where it was taken for numbers.
        unread = {
            self.names[name]: spelling.dtype
            for name, spelling in spellings.items()
            if name in self.names and (name not in held or not _serves(held[name][0], spelling))
        }
        with reading_errors(self.file):
            cells = self.chunk.cells(unread) if unread else {}
            values = {}
            known: Readings
            for name, spelling in spellings.items():
                if self.names.get(name) in cells:
                    column, known = cells[self.names[name]], {}
                elif name in held:
                    column, known = held[name]
                else:
                    column, known = _constant(self.file.keys.get(name), self.length), {}
                values[name] = spelling.values(column, self.reading, known)
        frame = pl.DataFrame(values)
        if self.skipped:
            frame = frame.filter(~pl.int_range(self.length, eager=True).is_in(self.skipped))
        return frame


def _serves(cells: pl.Series, spelling: Spelling) -> bool:
    return spelling.style not in (None, Style.NESTED) or cells.dtype in (spelling.dtype, pl.Null)


def _constant(text: str | None, length: int) -> pl.Series:
    return pl.repeat(text, length, dtype=pl.String if text else pl.Null, eager=True)


class _Gathering:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.evidence: dict[str, Evidence] = defaultdict(Evidence)
        self.parts: list[Rows] = []
        self.held: list[Held] = []
        self.unfilled: set[str] = set()  # columns with no name and, so far, no value
        self.notes: list[str] = []
        self.size = 0
        self.first: tuple[File, list[str]] | None = None

    def add(self, file: File, grid: Grid) -> None:
        self.size += grid.size
        self.notes += grid.notes
        names = self._dataset_names(file, grid)
        for name, cell in grid.points.items():
            proof = Evidence(misfits={Style.COMMA: cell})
            self.evidence[names[name]].add(proof, file, grid.first_row)
        row, skipped = grid.first_row, 0
        for scanned, surveys in _ahead(partial(self._survey, file), grid.scans):
            if grid.names is None:
                alike = match_names(scanned.cells, self.evidence)
                names = {name: alike[name] or name for name in scanned.cells}
            self._take(file, scanned, surveys, names, row)
            row, skipped = row + scanned.height, skipped + len(scanned.skipped)
        if skipped:
            self.notes.append(f"skipped {counted(skipped, 'empty row')} in {file}")
        if row > grid.first_row:
            self._check_for_total(f"row {row - 1:,} of {file}", scanned, surveys)
        wanted = wanted_types(self.reading, file.keys)
        for key in (key for key in file.keys if key not in names.values()):
            evidence = survey(_constant(file.keys[key], 1), wanted.get(key), self.reading)[0]
            evidence.unquoted = True
            self.evidence[key].add(evidence, file, 1)

    def _dataset_names(self, file: File, grid: Grid) -> dict[str, str]:
        if grid.names is None:
            return {}
        named = [name for name in grid.names if name not in grid.unnamed]
        self.first = first, expected = self.first or (file, named)
        names = {name: name for name in grid.names}
        names |= {own: name for name, own in align_names(named, file, expected, first).items()}
        self.unfilled |= set(grid.unnamed) - self.evidence.keys()
        for name in names.values():
            self.evidence.setdefault(name, Evidence())
        return names

    def _survey(self, file: File, scan: Callable[[], Scanned]) -> tuple[Scanned, Surveys]:
        with reading_errors(file):
            scanned = scan()
            cells = scanned.cells
            wanted = wanted_types(self.reading, cells)
            surveys = {x: survey(cells[x], wanted.get(x), self.reading) for x in cells}
            for name in scanned.mixed:
                keep_decimal_points(cells[name], surveys[name][0])
            return scanned, surveys

    def _take(
        self,
        file: File,
        scanned: Scanned,
        surveys: Surveys,
        names: Mapping[str, str],
        row: int,
    ) -> None:
        for own, (evidence, _) in surveys.items():
            evidence.unquoted = own not in scanned.quoted and bool(evidence.looks)
            self.evidence[names[own]].add(evidence, file, row)
            if scanned.cells[own].null_count() < scanned.height:
                self.unfilled.discard(names[own])
        own_names = {name: own for own, name in names.items()}
        self.parts.append(
            Rows(scanned.chunk, file, own_names, scanned.height, scanned.skipped, self.reading)
        )
        self.held.append({names[x]: (scanned.cells[x], known) for x, (_, known) in surveys.items()})
        if self.size > LARGE_BYTES:
            self.held.clear()

    def _check_for_total(self, place: str, scanned: Scanned, surveys: Surveys) -> None:
        first = next(iter(scanned.cells.values()), None)
        label = first[-1] if first is not None and first.dtype == pl.String else None
        if not (label and re.fullmatch(r"\s*(grand )?totals?:?\s*", label, re.IGNORECASE)):
            return
        columns = (*known.values() for _, known in surveys.values())
        if not self.reading.replay and any(map(_ends_in_its_sum, columns)):
            raise FeatError(f"{place} is the total of the rows above it", "remove that row")
        self.notes.append(f"{place} begins with `{label}`, and is read as data")

    def dataset(self, path: object) -> Dataset:
        columns = {name: each for name, each in self.evidence.items() if name not in self.unfilled}
        if not columns:
            raise FeatError(f"{path} is empty", "a table needs columns and rows")
        settled = Settlement(columns, self.reading)
        schema = pl.Schema({name: each.dtype for name, each in settled.spellings.items()})
        for part in self.parts:
            part.spellings = settled.spellings
        parts: Sequence[Part] = self.parts
        if self.size <= LARGE_BYTES or not parts:
            frames = [part.frame(list(columns), self.held.pop(0)) for part in self.parts]
            whole = pl.concat(frames or [pl.DataFrame(schema=schema)])
            # The last bit of a sum depends on where chunks end, which a file's layout would decide.
            parts = [Loaded(whole.rechunk() if len(frames) == 1 else whole)]
            self.notes += [] if self.reading.replay else look_alikes(whole)
        reading = self.reading.trained_on(schema, settled.styles)
        return Dataset(schema, parts, reading, [*self.notes, *settled.notes], settled.strays)


def _ends_in_its_sum(column: pl.Series) -> bool:
    if not column.dtype.is_numeric() or len(column) < 3 or not column[-1]:
        return False
    return math.isclose(column[:-1].sum(), column[-1], rel_tol=1e-6)


def _ahead[Task, T](work: Callable[[Task], T], tasks: Iterable[Task]) -> Iterator[T]:
    """The results in order. Two tasks run at once, so Polars parses while Python counts."""
    with ThreadPoolExecutor(2) as pool:
        yield from pool.map(work, tasks, buffersize=1)


def open_grids(
    path: object, files: Sequence[File], opener: Callable[[File, Reading], Grid], reading: Reading
) -> Dataset:
    gathering = _Gathering(reading)
    for file in files:
        gathering.add(file, opener(file, reading))
    return gathering.dataset(path)
