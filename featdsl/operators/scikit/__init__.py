"""The way out: any of scikit-learn's transformers as a step."""

from featdsl.operators.scikit.fitted import FittedStep
from featdsl.operators.scikit.statement import Sklearn

__all__ = ["FittedStep", "Sklearn"]
