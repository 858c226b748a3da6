"""The `select` statement and its built-in methods."""

from featdsl.plugin import SelectionMethod
from featdsl.selection import searches

METHODS: list[type[SelectionMethod]] = [
    searches.Backward,
]
