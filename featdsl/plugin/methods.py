"""The contracts of importance methods and selection methods."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from numpy.typing import ArrayLike

from featdsl.plugin.edits import Report
from featdsl.plugin.options import Options
from featdsl.plugin.studies import Study


class Method(Options):
    needs_target: ClassVar[bool] = True
    needs_model: ClassVar[bool] = True
    default_model: ClassVar[str | None] = None  # used if the script names none


@dataclass(frozen=True, eq=False)
class Importance:
    """A value for each feature, larger for those that matter more, and its spread if it has one."""

    values: ArrayLike
    std: ArrayLike | None = None


class ImportanceMethod(Method):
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
