"""The contract of an operator: options, and a `fit` that asks for statistics and gives edits."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from featdsl.engine.outputs import Check
from featdsl.errors import FeatError
from featdsl.formulas import Column, Formula, Kind
from featdsl.plugin.edits import Add, Drop, Edit, Replace
from featdsl.plugin.options import Options

Columns = Sequence[Column]
Edits = Sequence[Edit]
Unseen = Literal["allow", "error"]

NUMBERS = frozenset({Kind.NUMERIC, Kind.BOOL})
TEXT = frozenset({Kind.TEXT})
DATES = frozenset({Kind.DATE})
LEVELS = NUMBERS | TEXT | DATES
ANYTHING = frozenset(Kind)


class Operator(Options):
    """A statement that acts on its columns as a whole, or on none."""

    takes_columns: ClassVar[bool] = True
    wildcards_pick_roles: ClassVar[bool] = False
    learns: ClassVar[bool] = True  # if so, asking for anything above `split` is a leak
    only_reports: ClassVar[bool] = False  # if so, folds need not repeat it
    examples: ClassVar[
        Sequence[str]
    ] = ()  # shown in the reference; the conformance suite runs them

    @property
    def takes(self) -> frozenset[Kind]:
        """The kinds of column that it can act on."""
        return ANYTHING

    @property
    def picks(self) -> frozenset[Kind]:
        """The kinds that `*` stands for. A step on numbers leaves indicators alone."""
        return self.takes - {Kind.BOOL} if self.takes == NUMBERS else self.takes

    async def fit(self, columns: Columns) -> Edits:
        raise NotImplementedError


class ColumnOperator(Operator):
    """An operator that treats each column by itself. The planner fits them all at once."""

    async def fit_column(self, x: Column) -> Edits:
        raise NotImplementedError


class OneToOne(ColumnOperator):
    """An operator that works in place, or on a copy with `as="{col}_log"`."""

    as_: str | None = None

    def __post_init__(self) -> None:
        if self.as_ == "":
            raise FeatError("`as` needs a name", 'write `as="{col}_new"`')

    def place(self, edit: Edit) -> Edit:
        if self.as_ is None or not isinstance(edit, Replace):
            return edit
        name = self.as_.replace("{col}", edit.column.name)
        return Add(name, edit.formula, edit.column, inverse=edit.inverse)


class Expanding(ColumnOperator):
    """An operator that replaces a column by several, unless `keep_source` is given."""

    keep_source: bool = False

    def expand(
        self, x: Column, parts: Sequence[tuple[str, Formula]], indicators: bool = False
    ) -> list[Edit]:
        """Edits that add a column `<x>_<suffix>` for each suffix and formula."""
        added: list[Edit] = [Add(f"{x.name}_{name}", part, x, indicators) for name, part in parts]
        return added if self.keep_source else [Drop([x], spare_roles=True), *added]


def left_missing(x: Column, result: Formula, why: str) -> Check:
    """Count the values of `x` that give no result. `why` completes "a value of `x` ..."."""
    what = f"a value of `{x.name}` {why}, which is left missing"
    return Check(result.is_missing() & ~x.is_missing(), what, shown=x)


def unseen_levels(x: Column, found: Formula, policy: Unseen) -> Check:
    """Count, or refuse, the values of `x` for which a lookup `found` nothing."""
    return Check(
        found.is_missing() & ~x.is_missing(),
        f"an unseen level of `{x.name}`",
        shown=x,
        fatal=policy == "error",
        hint="leave out `unseen=error` to let them through",
    )
