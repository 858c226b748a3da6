"""The built-ins, which come in through the same hooks as any plugin."""

from __future__ import annotations

from featdsl.importance import embedded
from featdsl.importance.statement import ImportanceStatement
from featdsl.models import instances, linear, trees
from featdsl.operators import evaluate, impute, levels, profile, rows, scale, shaping
from featdsl.planner.declarations import DECLARATIONS
from featdsl.plugin import ImportanceMethod, Model, Operator, SelectionMethod, hookimpl
from featdsl.selection import searches
from featdsl.selection.statement import Select


@hookimpl
def featdsl_operators() -> list[type[Operator]]:
    return [
        *DECLARATIONS,
        impute.Impute,
        rows.DropMissing,
        rows.Filter,
        rows.Dedupe,
        levels.OneHot,
        levels.Ordinal,
        scale.Scale,
        shaping.Derive,
        shaping.KeepColumns,
        shaping.DropColumns,
        shaping.RenameColumn,
        shaping.Cast,
        profile.Profile,
        Select,
        ImportanceStatement,
        evaluate.Evaluate,
    ]


@hookimpl
def featdsl_importance_methods() -> list[type[ImportanceMethod]]:
    return [
        embedded.MeanDecreaseInImpurity,
    ]


@hookimpl
def featdsl_selection_methods() -> list[type[SelectionMethod]]:
    return [
        searches.Backward,
    ]


@hookimpl
def featdsl_models() -> list[type[Model]]:
    return [
        linear.Logistic,
        linear.Linear,
        linear.Ridge,
        linear.Lasso,
        trees.Tree,
        trees.RandomForest,
        trees.ExtraTrees,
        trees.GradientBoosting,
        trees.HistogramBoosting,
        instances.Neighbours,
        instances.SupportVectors,
    ]
