"""The contract of a model."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, ClassVar

from featdsl.errors import FeatError, suggest
from featdsl.numerics.arrays import Floats
from featdsl.plugin.options import Options
from featdsl.plugin.questions import Task
lazy from featdsl.plugin.studies import Study


class Model(Options):
    """A family of scikit-learn estimators, which scripts name as `model=NAME(parameters)`.

    `classifier` and `regressor` are import paths, so that nothing heavy loads until it is used.
    """

    classifier: ClassVar[str | None] = None
    regressor: ClassVar[str | None] = None
    trusted_types: ClassVar[Sequence[str]] = ()  # what skops may rebuild when a pipeline loads

    @classmethod
    def implied_task(cls) -> Task | None:
        """The task that naming this model settles, where the target leaves it open."""
        if cls.classifier and cls.regressor:
            return None
        return Task.CLASSIFICATION if cls.classifier else Task.REGRESSION

    def estimator(self, task: Task, parameters: Mapping[str, Any], seed: int) -> Any:
        """An unfitted estimator. `seed` fills `random_state` unless the script sets that."""
        path = self.classifier if task is Task.CLASSIFICATION else self.regressor
        if path is None:
            raise FeatError(
                f"`{self.name}` does not do {task}",
                "choose another model, or set the task: `target NAME task=...`",
            )
        module, _, name = path.rpartition(".")
        try:
            estimator = getattr(import_module(module), name)()
        except (ImportError, OSError) as error:  # the second, for a missing shared library
            cause = f"`{self.name}` needs `{module}`, which could not be loaded: {error}"
            raise FeatError(cause, "install it, or choose another model") from error
        known = estimator.get_params()
        for parameter in parameters:
            if not self.accepts(parameter, known):
                hint = suggest(parameter, known, "parameters")
                raise FeatError(f"`{self.name}` has no parameter `{parameter}`", hint)
        seeded = {"random_state": seed} if "random_state" in known else {}
        estimator.set_params(**{**seeded, **self.defaults(parameters), **parameters})
        # A constructor may replace a deprecated value, and `clone` would then refuse the original.
        return type(estimator)(**estimator.get_params(deep=False))

    def accepts(self, parameter: str, known: Mapping[str, Any]) -> bool:
        return parameter in known

    def defaults(self, parameters: Mapping[str, Any]) -> Mapping[str, Any]:
        """Parameters to set beneath those that the script gives."""
        return {}

    def adapt(self, estimator: Any, x: Any, y: Any) -> Any:
        """The estimator to use on these training rows, where that depends on them."""
        return estimator

    def needs_tuning(self, parameters: Mapping[str, Any]) -> bool:
        """Whether the script leaves a parameter for `tune` to choose."""
        return False

    def tune(self, estimator: Any, study: Study) -> Any:
        """An estimator with those parameters chosen on `study.holdouts`, which are folds.

        Where folds are scored, each of them tunes again on its own training rows.
        """
        raise NotImplementedError

    def shap(self, fitted: Any, x: Floats) -> Floats | None:
        """The library's own exact SHAP values, if it has any, as [rows, features + 1, outputs].

        The last of the features is the expected value.
        """
        return None
