"""The contracts of importance methods and selection methods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from featdsl.numerics.arrays import Groups
from featdsl.plugin.edits import Report
from featdsl.plugin.options import Options
from featdsl.plugin.studies import Study


class Method(Options):
    needs_target: ClassVar[bool] = True
    needs_model: ClassVar[bool] = True

    @property
    def default_model(self) -> str | None:
        """The model to use if the script names none."""
        return None


@dataclass(frozen=True, eq=False)
class Importance:
    """A value for each feature, larger for those that matter more, and its spread if it has one.

    A method that measures `study.groups` as wholes gives a value for each, and passes `groups`.
    """

    values: ArrayLike
    std: ArrayLike | None = None
    groups: Groups | None = None
    names: Sequence[str] | None = None  # of the groups, if the study's will not do
    provenance: str | None = None  # likewise
    details: Mapping[str, Any] = field(default_factory=dict)  # for the report


class ImportanceMethod(Method):
    adds_up: ClassVar[bool] = False  # if so a group has its features' sum, else their largest value
    default_threshold: ClassVar[float | None] = None  # for a `select` with no `k=` or `threshold=`

    def measure(self, study: Study) -> Importance:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Selection:
    """The places in `study.features` of those to keep, and the evidence for them."""

    kept: Sequence[int]
    report: Report | None = None


class SelectionMethod(Method):
    def select(self, study: Study) -> Selection:
        raise NotImplementedError
