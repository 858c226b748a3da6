"""What a fitted script gives for each row: its columns, and the checks on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from featdsl.errors import FeatError, Span, counted, listing
from featdsl.formulas import Formula, Scalar


@dataclass(frozen=True, eq=False)
class Output:
    name: str
    formula: Formula
    dtype: pl.DataType


@dataclass(frozen=True, eq=False)
class Check:
    """Rows that deserve a word, or with `fatal` an error, wherever the script runs.

    `what` completes "3 rows have ...". The values of `shown` in those rows are named after it.
    """

    condition: Formula
    what: str
    shown: Formula | None = None
    fatal: bool = False
    hint: str | None = None
    span: Span | None = None

    @property
    def formulas(self) -> list[Formula]:
        return [self.condition] if self.shown is None else [self.condition, self.shown]

    def over(self, formulas: Sequence[Formula]) -> Check:
        return replace(self, condition=formulas[0], shown=(*formulas, None)[1])

    def verdict(self, count: int, examples: Sequence[Scalar], rows: str = "row") -> str | None:
        """What to say of so many such rows, if anything. A fatal check raises it."""
        if not count:
            return None
        message = f"{counted(count, rows)} {'has' if count == 1 else 'have'} {self.what}"
        if examples:
            message += f": {listing(examples[:5])}{', ...' if len(examples) > 5 else ''}"
        if self.fatal:
            raise FeatError(message, self.hint, self.span)
        return message
