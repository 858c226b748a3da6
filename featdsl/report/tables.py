"""A result's table: the form that each kind has, and the part of it that is shown."""

from dataclasses import dataclass

import polars as pl

from featdsl.errors import counted
from featdsl.planner.results import Result
from featdsl.report.text import alike, cell

_FORMS = {
    "importance": {"feature", "importance"},
    "curve": {"k", "score", "features"},
    "pruning": {"alpha", "impurity", "leaves", "train_score", "cv_score", "test_score"},
    "scores": {"metric", "score", "std", "baseline", "on"},
    "profile": {"column", "missing"},
}
_MOST_ROWS, _MOST_COLUMNS = 100, 12
_ON_ONE_SCALE = {"importance", "score", "impurity", "train_score", "cv_score", "test_score"}


def has_form(result: Result, kind: str) -> bool:
    """Whether a result is of this kind and has rows of its form, as a plugin's may not."""
    table = result.table
    return result.kind == kind and table.height > 0 and _FORMS[kind] <= set(table.columns)


def form_of(result: Result) -> str:
    return result.kind if result.kind in _FORMS and has_form(result, result.kind) else "table"


def by_importance(result: Result) -> pl.DataFrame:
    return result.table.sort("importance", descending=True, nulls_last=True, maintain_order=True)


@dataclass(frozen=True)
class Excerpt:
    """Part of a table. `omission` says which, and `marked` is the chosen row of the part."""

    frame: pl.DataFrame
    omission: str
    marked: int | None

    @property
    def texts(self) -> dict[str, list[str]]:
        """Each column as it is shown. Values that are there to be compared share their decimals."""
        return {
            x.name: alike(x)
            if x.name in _ON_ONE_SCALE and x.dtype.is_float()
            else [*map(cell, x.to_list())]
            for x in self.frame
        }


def excerpt(result: Result, most: int = _MOST_ROWS) -> Excerpt:
    """The rows around the chosen one, or the most important, or the emptiest, or the first."""
    table, start, which = result.table, 0, "first {}"
    chosen = result.details.get("chosen") if form_of(result) in ("curve", "pruning") else None
    if chosen is not None:
        start, which = max(0, min(chosen - most // 2, table.height - most)), "{} around the chosen"
    elif has_form(result, "importance"):
        table, which = by_importance(result), "{} most important"
    elif has_form(result, "profile") and table.height > most:
        table = table.sort("missing", descending=True, maintain_order=True)
        which = "{} with most missing values"
    filled = [at for at, x in enumerate(table) if x.null_count() < len(x) or not table.height]
    omissions = []
    if table.height > most:
        omissions.append(f"Of {counted(table.height, 'row')}, the {which.format(most)}.")
    if len(filled) > _MOST_COLUMNS:
        omissions.append(f"Of {counted(len(filled), 'column')}, the first {_MOST_COLUMNS}.")
    frame = table.slice(start, most)[:, filled[:_MOST_COLUMNS]]
    return Excerpt(frame, " ".join(omissions), None if chosen is None else chosen - start)
