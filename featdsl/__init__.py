"""A declarative feature-engineering language that cannot leak and ships what it fitted."""

from featdsl.errors import FeatError
from featdsl.version import __version__
lazy from featdsl import export
lazy from featdsl.api import check, load, run
lazy from featdsl.pipeline.pipeline import Pipeline
lazy from featdsl.planner.results import Result, Run
lazy from featdsl.transformer import FeatTransformer

__all__ = [
    "FeatError",
    "FeatTransformer",
    "Pipeline",
    "Result",
    "Run",
    "__version__",
    "check",
    "load",
    "run",
    "to_python",
    "to_sql",
]


def to_python(pipeline: Pipeline) -> str:
    """The source of a module that transforms one row, and needs only the standard library."""
    return export.to_python(pipeline.fitted)


def to_sql(pipeline: Pipeline, dialect: str = "duckdb", table: str = "data") -> str:
    """A query that computes the features from a table, for `duckdb`, `postgres` or `sqlite`."""
    return export.to_sql(pipeline.fitted, dialect, table)
