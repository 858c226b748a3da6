from typing import Any, Literal

from featdsl.formulas import Operand, spell
from featdsl.operators.aggregate import group_statistic
from featdsl.operators.neighbours import filled_by_neighbours
from featdsl.plugin import (
    LEVELS,
    NUMBERS,
    Add,
    Column,
    Columns,
    Count,
    Counts,
    Edits,
    Extremes,
    FeatError,
    Formula,
    Kind,
    Level,
    Mean,
    Mode,
    OneToOne,
    Operator,
    Quantiles,
    Replace,
    Seed,
    Type,
    mode_of,
    together,
)


class Impute(OneToOne):
    """Fill missing values.

    A tied `mode` is the smallest. `constant` takes `value=`, and else fills with 0, `false` or
    "missing". With `by=`, each group has its own fill, and a group that training lacks, or has no
    value for, gets the overall one. `indicator` adds `x_was_missing`.

    `knn` takes the mean of the `k` training rows that have the value and are nearest in the
    columns named, as scikit-learn's KNNImputer does, so `scale` them first. A tie goes to the
    earlier row, and a row with nothing to compare gets the overall mean. The limit is 200,000
    training rows; `sample=N` draws so many. The saved pipeline holds those rows, and cannot be
    exported.
    """

    name = "impute"
    examples = (
        "impute x, n with mean indicator",
        "impute x with median by=color",
        "impute color, x with mode by=size",
        "impute color with constant value=unknown",
        "impute x, n with knn k=3 indicator",
    )
    method: Literal["mean", "median", "mode", "constant", "knn"] = "mean"
    value: Level | None = None
    by: Columns = ()
    k: Count = 5
    sample: Count | None = None
    seed: Seed = 0
    indicator: bool = False

    def __new__(cls, **options: Any) -> Any:
        """`knn` fits its columns as a whole, which is another kind of operator."""
        each = super().__new__(cls)
        if options.get("method") != "knn":
            return each
        cls.__init__(each, **options)
        return _Jointly(impute=each)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.only_for("knn", "k", "sample", "seed")
        if self.value is not None and self.method != "constant":
            raise FeatError(f"`{self.method}` takes no `value=`", "write `with constant value=...`")
        if self.by and self.method == "knn":
            raise FeatError("`knn` finds similar rows by itself", "remove `by=`")
        if self.by and self.method == "constant":
            raise FeatError("a constant is the same in every group", "remove `by=`")

    @property
    def takes(self) -> frozenset[Kind]:
        return NUMBERS if self.method in ("mean", "median") else LEVELS

    @property
    def picks(self) -> frozenset[Kind]:
        if self.method == "constant" and self.value is None:
            return LEVELS - {Kind.DATE}
        if self.method == "constant":
            kinds = {bool: Kind.BOOL, str: Kind.TEXT}
            return frozenset([kinds.get(type(self.value), Kind.NUMERIC)])
        return super().picks

    async def fit_column(self, x: Column) -> Edits:
        fills = await together(*([self._by_group(x)] if self.by else []), self._overall(x))
        filled: Formula = x
        for fill in fills:
            filled = filled.fill_missing(fill)
        return self.edits(x, filled)

    def edits(self, x: Column, filled: Formula) -> Edits:
        marker = Add(f"{x.name}_was_missing", x.is_missing(), x, indicator=True)
        return [Replace(x, filled, same_units=True), *([marker] if self.indicator else [])]

    async def _overall(self, x: Column) -> Operand:
        match self.method:
            case "mean":
                return await Mean(x)
            case "median":
                return (await Quantiles(x, [0.5]))[0]
            case "mode":
                return await mode_of(x)
        if self.value is not None:
            return spell(self.value) if x.type is Type.TEXT else self.value
        if x.type.kind is Kind.DATE:
            raise FeatError(f"`{x.name}` needs a date to fill with", 'add `value="2024-01-31"`')
        return "missing" if x.type is Type.TEXT else False if x.type is Type.BOOL else 0

    async def _by_group(self, x: Column) -> Operand:
        if self.method == "mode":
            modes = await Mode(x, self.by)
            return modes.lookup(modes["mode"])
        groups, extremes = await together[Any](Counts(*self.by), Extremes(x))
        return await group_statistic(self.method, x, groups, *extremes)


class _Jointly(Operator):
    name = "impute"
    takes = NUMBERS
    impute: Impute

    async def fit(self, columns: Columns) -> Edits:
        options = self.impute
        filled = await filled_by_neighbours(columns, options.k, options.sample, options.seed)
        each = map(options.edits, columns, filled, strict=True)
        return [options.place(edit) for edits in each for edit in edits]
