"""A fitted pipeline as code that runs without featdsl."""

from collections.abc import Iterator
from contextlib import contextmanager

from featdsl.errors import FeatError, suggest
from featdsl.formulas.forms import DIALECTS, Unportable
from featdsl.pipeline.fitted import Fitted
lazy from featdsl.export.module import module
lazy from featdsl.export.query import query

__all__ = ["DIALECTS", "to_python", "to_sql"]


def to_python(fitted: Fitted) -> str:
    """A module with `transform_row`, which needs only the standard library."""
    with _naming_the_step(fitted, "Python"):
        return module(fitted)


def to_sql(fitted: Fitted, dialect: str, table: str) -> str:
    """A query that computes the features of a table's rows. The target is left out."""
    known = "postgres" if dialect == "postgresql" else dialect
    if known not in DIALECTS:
        raise FeatError(
            f"there is no SQL dialect `{dialect}`", suggest(dialect, DIALECTS, "dialects")
        )
    with _naming_the_step(fitted, f"SQL for {known}"):
        return query(fitted.unlabelled, known, table)


@contextmanager
def _naming_the_step(fitted: Fitted, form: str) -> Iterator[None]:
    try:
        yield
    except Unportable as error:
        lines = dict(enumerate(fitted.script.split("\n"), 1))
        step = "a step"
        if error.line in lines:
            step = f"line {error.line}, `{lines[error.line].strip()}`,"
        raise FeatError(
            f"the pipeline cannot be exported as {form}: {step} {error}",
            "leave that step out and fit again, or serve the pipeline with featdsl itself",
        ) from None
