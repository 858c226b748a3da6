"""The `importance` statement and its built-in methods."""

from featdsl.importance import embedded, evaluate
from featdsl.plugin import ImportanceMethod, Operator

OPERATORS: list[type[Operator]] = [evaluate.Evaluate]
METHODS: list[type[ImportanceMethod]] = [
    embedded.MeanDecreaseInImpurity,
]
