"""The `select` statement and its built-in methods."""

from featdsl.plugin import SelectionMethod
from featdsl.selection import cleaners, searches

METHODS: list[type[SelectionMethod]] = [
    searches.Backward,
    searches.Forward,
    searches.Exhaustive,
    searches.RecursiveElimination,
    cleaners.Variance,
    cleaners.Missing,
    cleaners.Uncorrelated,
]
