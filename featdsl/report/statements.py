"""Each statement with the table before and after it, and with what it learned."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from featdsl.engine.rows import EVERY_ROW
from featdsl.engine.statistics import Tally
from featdsl.formulas import Column, Formula
from featdsl.formulas.graph import for_replay, untouched, walk
from featdsl.formulas.naming import name_values
from featdsl.formulas.to_text import Names
from featdsl.planner.results import Outcome, Run
from featdsl.report.definitions import Definition, definition

_MOST_FORMULAS = 40


@dataclass(frozen=True)
class Account:
    """What one statement did. `rows` counts training rows; each pair is before and after."""

    outcome: Outcome
    rows: tuple[int, int]
    columns: tuple[int, int]
    learned: Sequence[Definition]
    unlisted: int  # columns whose formulas are not among `learned`


def accounts(run: Run) -> list[Account]:
    heights = _count_rows(run, [*(step.rows for step in run.steps), run.training_rows.program.rows])
    width = len(run.training_rows.table.schema)
    found = []
    for at, (step, (learned, unlisted)) in enumerate(zip(run.steps, _learned(run), strict=True)):
        columns = width, (width := width + len(step.added) - len(step.removed))
        found.append(Account(step, (heights[at], heights[at + 1]), columns, learned, unlisted))
    return found


def _count_rows(run: Run, sets: Sequence[Formula]) -> list[int]:
    distinct = {rows.key: rows for rows in sets}
    tallies = run.training_rows.table.answer([(Tally(x), EVERY_ROW) for x in distinct.values()])
    counts = {key: tally[0] if tally else 0 for key, tally in zip(distinct, tallies, strict=True)}
    return [counts[rows.key] for rows in sets]


def _learned(run: Run) -> Iterator[tuple[list[Definition], int]]:
    """The formulas that each statement fitted, as new rows get them, and how many are left out."""
    written = for_replay([*step.columns for step in run.steps])
    names = {
        key: (node.name if isinstance(node, Column) else name, node)
        for key, (name, node) in name_values(written).items()
    }
    # Where learning was spared, a column that reaches no output may hold stand-ins for its values.
    spared = any(step.spared for step in run.steps)
    reaching = set[str]().union(*(x.formula.origins for x in run.training_rows.program.outputs))
    remaining, earlier = iter(written), set[bytes]()
    for step in run.steps:
        own = list(islice(remaining, len(step.columns)))
        listed = [x for x in own if not spared or x.origins <= reaching][:_MOST_FORMULAS]
        if step.learned:
            yield _definitions(listed, names, earlier), len(own) - len(listed)
        else:
            yield [], 0
        earlier.update(column.key for column in own)


def _definitions(columns: Sequence[Formula], names: Names, earlier: set[bytes]) -> list[Definition]:
    def is_given(node: Formula) -> bool:
        return node.key in earlier or untouched(node) is not None

    return [
        definition(node, names)
        for node in walk(columns, is_given)
        if node.key in names and not is_given(node)
    ]
