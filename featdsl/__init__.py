"""A declarative feature-engineering language that cannot leak and ships what it fitted."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from featdsl.errors import FeatError
from featdsl.version import __version__

if TYPE_CHECKING:
    from featdsl.api import check, load, run
    from featdsl.pipeline.pipeline import Pipeline
    from featdsl.planner.results import Result, Run
    from featdsl.transformer import FeatTransformer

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

# Each name is imported on first use, so that `featdsl --help` and worker processes start quickly.
_HOMES = {
    "check": "api",
    "load": "api",
    "run": "api",
    "FeatTransformer": "transformer",
    "Pipeline": "pipeline.pipeline",
    "Result": "planner.results",
    "Run": "planner.results",
}


def to_python(pipeline: Pipeline) -> str:
    """The source of a module that transforms one row, and needs only the standard library."""
    from featdsl import export

    return export.to_python(pipeline.fitted)


def to_sql(pipeline: Pipeline, dialect: str = "duckdb", table: str = "data") -> str:
    """A query that computes the features from a table, for `duckdb`, `postgres` or `sqlite`."""
    from featdsl import export

    return export.to_sql(pipeline.fitted, dialect, table)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'featdsl' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"featdsl.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
