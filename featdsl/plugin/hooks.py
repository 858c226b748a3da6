"""The pluggy hooks. A plugin is a module in the entry-point group `featdsl` that has some."""

from collections.abc import Sequence

import pluggy

from featdsl.formulas import Routine
from featdsl.plugin.methods import ImportanceMethod, SelectionMethod
from featdsl.plugin.models import Model
from featdsl.plugin.operators import Operator

hookspec = pluggy.HookspecMarker("featdsl")
hookimpl = pluggy.HookimplMarker("featdsl")


@hookspec
def featdsl_operators() -> Sequence[type[Operator]]:  # type: ignore[empty-body]
    """Statements."""


@hookspec
def featdsl_importance_methods() -> Sequence[type[ImportanceMethod]]:  # type: ignore[empty-body]
    """Methods for `importance`, each of which also serves `select` with `k=` or `threshold=`."""


@hookspec
def featdsl_selection_methods() -> Sequence[type[SelectionMethod]]:  # type: ignore[empty-body]
    """Methods for `select` that are more than a ranking."""


@hookspec
def featdsl_models() -> Sequence[type[Model]]:  # type: ignore[empty-body]
    """Models for `model=`."""


@hookspec
def featdsl_routines() -> Sequence[type[Routine]]:  # type: ignore[empty-body]
    """The routines that this plugin's operators leave in pipelines."""
