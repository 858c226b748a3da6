"""What an operator answers with. The planner applies these, and enforces the common rules."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from featdsl.engine.outputs import Check
from featdsl.formulas import Column, Formula


@dataclass(frozen=True, eq=False)
class Replace:
    """Give a column new values, in its place.

    `inverse` builds the old value from the new. `same_units` is for steps, like filling or
    clipping, that leave the inverses of earlier steps valid. `redefines` is for those after
    which the column simply is something else, as after `derive`; only they and invertible
    steps may change the target.
    """

    column: Column
    formula: Formula
    inverse: Callable[[Formula], Formula] | None = None
    same_units: bool = False
    redefines: bool = False


@dataclass(frozen=True, eq=False)
class Add:
    """Add a column at the end. A boolean `indicator` comes out as 0 or 1."""

    name: str
    formula: Formula
    source: Column | None = None  # the column that `grouped` counts it with
    indicator: bool = False
    inverse: Callable[[Formula], Formula] | None = None  # back to `source`


@dataclass(frozen=True, eq=False)
class Define:
    """Add a column, or replace the one of that name."""

    name: str
    formula: Formula


@dataclass(frozen=True, eq=False)
class Drop:
    columns: Sequence[Column]
    spare_roles: bool = False  # leave in the columns that have a role


@dataclass(frozen=True, eq=False)
class Keep:
    """Drop every feature but these."""

    columns: Sequence[Column]


@dataclass(frozen=True, eq=False)
class Rename:
    column: Column
    name: str


@dataclass(frozen=True, eq=False)
class KeepRows:
    """Drop the rows where the condition is false or missing; with `always`, in replay too."""

    condition: Formula
    always: bool = False


@dataclass(frozen=True, eq=False)
class Refuse:
    """Stop the fit if a training row meets the condition. Unlike a statistic, it learns nothing.

    `what` and `shown` are as in `Check`.
    """

    condition: Formula
    what: str
    shown: Formula | None = None
    hint: str | None = None


@dataclass(frozen=True)
class Note:
    """Something that the run should tell the user."""

    text: str


@dataclass(frozen=True, eq=False)
class Report:
    """A table for the user. `kind` says how to draw it, and `details` holds what that needs."""

    table: pl.DataFrame
    title: str = ""
    kind: str = "table"
    details: Mapping[str, Any] = field(default_factory=dict)


Edit = Replace | Add | Define | Drop | Keep | Rename | KeepRows | Check | Refuse | Note | Report
