"""A study: the features, the target and a model, ready to be fitted and scored honestly."""

from collections.abc import Awaitable, Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, Protocol

from msgspec import Meta

from featdsl.engine.requests import Request
from featdsl.formulas import Column
from featdsl.numerics.arrays import Array, Estimator, Floats, Groups, Progress
from featdsl.numerics.holdout import Holdout
from featdsl.plugin.options import Count, Invocation, Options, Seed
from featdsl.plugin.questions import Target
lazy from featdsl.numerics.metrics import Metric
lazy from featdsl.plugin.models import Model

Scored = Literal["test", "folds", "train"]
Grouping = bool | Literal["correlated"]


class Study(Protocol):
    """Everything here is computed when first used, and shared between statements."""

    @property
    def features(self) -> Sequence[Column]:
        """The columns under study, in the order of every matrix."""

    @property
    def inputs(self) -> Sequence[Sequence[str]]:
        """For each feature, the columns of the data that it is computed from."""

    @property
    def grouped(self) -> Grouping: ...

    @property
    def groups(self) -> Groups:
        """The places of the features that count as one. Without `grouped`, each is alone."""

    def name_of(self, group: Sequence[int]) -> str: ...

    @property
    def seed(self) -> int: ...

    @property
    def target(self) -> Target: ...

    @property
    def related_by(self) -> str | None:
        """`group` or `time`, if that role says that rows cannot be held out one by one."""

    @property
    def x(self) -> Floats:
        """The training rows that have a target, or all if none is needed. Missing is NaN."""

    @property
    def y(self) -> Array:
        """Their targets: numbers, or places in `target.classes`."""

    @property
    def model(self) -> Model: ...

    @property
    def model_name(self) -> str:
        """As the script wrote it, parameters included."""

    @property
    def estimator(self) -> Estimator:
        """The model, unfitted."""

    @property
    def fitted(self) -> Estimator:
        """The model, fitted on `x` and `y`."""

    @property
    def metric(self) -> Metric: ...

    @property
    def on(self) -> Scored:
        """Which rows are scored."""

    @property
    def holdouts(self) -> Sequence[Holdout]:
        """The rows to fit and to score on: one pair, or one for each fold."""

    def holdouts_on(self, on: Scored) -> Sequence[Holdout]:
        """The same for other rows. There is none for test rows that are absent or out of sight."""

    def without(self, inputs: Collection[str]) -> Sequence[Holdout]:
        """The holdouts, if these columns of the data were missing in every scored row."""

    @property
    def fits(self) -> Sequence[Estimator]:
        """The model, fitted for each of the holdouts."""

    @property
    def provenance(self) -> str:
        """In words, the model and the rows behind whatever has been used so far."""

    @property
    def ignored(self) -> Sequence[str]:
        """The options that the script gives, but that nothing has needed so far."""

    @property
    def progress(self) -> Progress: ...

    def ask[T](self, request: Awaitable[T]) -> T:
        """The answer to a statistic."""

    def note(self, text: str) -> None:
        """Tell the user something, once."""


class Scoring(Options):
    """The options that every statement which scores a model shares."""

    model: Invocation | None = None
    metric: str | None = None
    on: Scored | None = None
    cv: Annotated[int, Meta(ge=2)] | None = None
    sample: Count | None = None
    seed: Seed = 0


@dataclass(frozen=True, eq=False)
class Examine(Request[Study]):
    """Ask for a study. A rehearsal checks what it can of this, and goes no further."""

    features: Sequence[Column]
    scoring: Scoring
    needs_target: bool = True
    needs_model: bool = True
    default_model: str | None = None
    selecting: bool = False  # the test rows stay out of sight
    refit_all: bool = False  # folds refit every step above, not just those that read the target
    grouped: Grouping = False
    only_model: bool = False  # a `model` statement counts only if it names `default_model`
