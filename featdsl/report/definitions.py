"""A learned formula as the report shows it: a look-up by level becomes a table."""

from dataclasses import dataclass

import polars as pl

from featdsl.errors import counted
from featdsl.formulas import Array, Column, Formula, spell
from featdsl.formulas.graph import walk
from featdsl.formulas.nodes import Call
from featdsl.formulas.to_text import Names, definition_text, quote
from featdsl.report.tables import Excerpt

_MOST_LEVELS = 50


@dataclass(frozen=True)
class Definition:
    text: str
    table: Excerpt | None = None  # of the look-up that `text` names


def definition(node: Formula, names: Names) -> Definition:
    name = quote(names[node.key][0])
    inside = walk([node], lambda each: each is not node and each.key in names)
    for part in inside:
        if part.key not in names and (table := _lookup_table(part, names)) is not None:
            named = {each.key: names[each.key] for each in inside if each.key in names}
            named[part.key] = table.frame.columns[1], part
            return Definition(f"{name} = {definition_text(node, named)}", table)
    return Definition(f"{name} = {definition_text(node, names)}")


def _lookup_table(node: Formula, names: Names) -> Excerpt | None:
    """For `pick(position(x, levels), values)`, each level of `x` beside its value."""
    match node:
        case Call(name="pick", args=(place, Array(values=values))):
            while isinstance(place, Column):
                place = place.args[0]
        case _:
            return None
    match place:
        case Call(name="position", args=(x, Array(values=levels))) if x.key in names:
            key, count = names[x.key][0], min(len(levels), len(values))
        case _:
            return None
    shown = min(count, _MOST_LEVELS)
    labels = ["(missing)" if each is None else spell(each) for each in levels.head(shown)]
    frame = pl.DataFrame({key: labels, f"value_for_{key}": values.head(shown)})
    omission = f"Of {counted(count, 'level')}, the first {shown}." if count > shown else ""
    return Excerpt(frame, omission, None)
