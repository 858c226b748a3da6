"""The statements that report on features and models, and the built-in importance methods."""

from featdsl.importance import embedded, evaluate, filters, pruning, removal, shap
from featdsl.plugin import ImportanceMethod, Operator

OPERATORS: list[type[Operator]] = [evaluate.Evaluate, pruning.PruningPath]
METHODS: list[type[ImportanceMethod]] = [
    filters.Correlation,
    filters.FTest,
    filters.ChiSquared,
    filters.MutualInformation,
    embedded.MeanDecreaseInImpurity,
    embedded.Coefficients,
    removal.Permutation,
    removal.DropColumn,
    shap.ShapValues,
    removal.Outage,
]
