"""The built-ins, which come in through the same hooks as any plugin."""

from collections.abc import Sequence

from featdsl import importance, models, operators, selection
from featdsl.importance.statement import ImportanceStatement
from featdsl.planner.declarations import DECLARATIONS
from featdsl.plugin import ImportanceMethod, Model, Operator, Routine, SelectionMethod, hookimpl
from featdsl.selection.statement import Select


@hookimpl
def featdsl_operators() -> Sequence[type[Operator]]:
    return [
        *DECLARATIONS,
        *operators.OPERATORS,
        Select,
        ImportanceStatement,
        *importance.OPERATORS,
    ]


@hookimpl
def featdsl_importance_methods() -> Sequence[type[ImportanceMethod]]:
    return importance.METHODS


@hookimpl
def featdsl_selection_methods() -> Sequence[type[SelectionMethod]]:
    return selection.METHODS


@hookimpl
def featdsl_models() -> Sequence[type[Model]]:
    return models.MODELS


@hookimpl
def featdsl_routines() -> Sequence[type[Routine]]:
    return operators.ROUTINES
