"""mlxtend 0.25 compares versions as text, and so takes scikit-learn 1.10 for one older than 1.4."""

from typing import Any

from joblib import parallel_config
from mlxtend.feature_selection import utilities


def repair_mlxtend() -> None:
    utilities.sklearn_version = "1.4"


def searched(search: Any, x: Any, y: Any) -> Any:
    """One of its searches, fitted with the repair made here and in any worker processes."""
    repair_mlxtend()
    with parallel_config("loky", initializer=repair_mlxtend):
        return search.fit(x, y)
