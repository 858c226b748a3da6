"""The built-in operators, a file to a family."""

from featdsl.operators import impute, levels, profile, rows, scale, shaping
from featdsl.plugin import Operator, Routine

OPERATORS: list[type[Operator]] = [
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
]
ROUTINES: list[type[Routine]] = []
