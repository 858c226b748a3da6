from dataclasses import dataclass

import numpy as np
import polars as pl

from featdsl.errors import listing
from featdsl.numerics.arrays import Floats, Groups
from featdsl.numerics.correlation import clusters
from featdsl.plugin import (
    Columns,
    Edits,
    Examine,
    FeatError,
    Operator,
    Report,
    Scoring,
    Study,
    TheFeatures,
)
from featdsl.plugin.methods import Importance, ImportanceMethod, Method
from featdsl.plugin.studies import Grouping

_MOST_SCREENED = 2_000  # with more features, looking for correlated ones would outlast the method
_MOST_NAMED = 5


class Studying(Operator, Scoring):
    """A statement that hands a study to a plugged-in method."""

    takes_columns = False
    columns: Columns | None = None
    grouped: Grouping = False

    async def study_for(self, method: Method, selecting: bool = False) -> Study:
        features = await TheFeatures() if self.columns is None else self.columns
        needs = method.needs_target, method.needs_model, method.default_model
        return await Examine(features, self, *needs, selecting=selecting, grouped=self.grouped)


class ImportanceStatement(Studying):
    """Report how much each feature matters, by one method. `columns=` studies only those.

    `grouped` counts the columns that were made from one source as one, and `grouped=correlated`
    those that are linked by correlations of at least 0.8.
    """

    name = "importance"
    only_reports = True
    examples = ("keep n, x; importance mdi model=tree",)
    method: ImportanceMethod

    async def fit(self, columns: Columns) -> Edits:
        study = await self.study_for(self.method)
        ranking = rank(self.method, study)
        tell_ignored(self.method, study)
        return [ranking.report]


@dataclass(frozen=True, eq=False)
class Ranking:
    report: Report
    groups: Groups  # the places of the features behind each row of the report


def rank(method: ImportanceMethod, study: Study) -> Ranking:
    """The features, most important first. A tie keeps the earlier column first."""
    measured = method.measure(study)
    groups = study.groups if measured.groups is None else measured.groups
    names = measured.names or [study.name_of(group) for group in groups]
    values, std = _by_group(measured, method, study)
    # Copies of a column may differ by rounding alone.
    order = np.argsort([-float(f"{value:.11e}") for value in values.tolist()], kind="stable")
    table = pl.DataFrame(
        {"feature": names, "importance": values, "std": std},
        schema_overrides={"feature": pl.String, "std": pl.Float64},
    )
    if method.needs_model:
        _name_correlated(study)
    report = Report(
        table.with_columns(pl.col("std").fill_nan(None))[order],
        f"{method.name}: {measured.provenance or study.provenance}",
        "importance",
        {"method": method.name, **measured.details},
    )
    return Ranking(report, [groups[at] for at in order])


def tell_ignored(method: Method, study: Study) -> None:
    if study.ignored:
        study.note(f"`{method.name}` makes no use of {listing(f'{x}=' for x in study.ignored)}")


def _by_group(
    measured: Importance, method: ImportanceMethod, study: Study
) -> tuple[Floats, Floats]:
    """The values and their spreads, which are NaN where there is none."""
    values = np.asarray(measured.values, float)
    std = np.full(values.shape, np.nan) if measured.std is None else np.asarray(measured.std, float)
    count = len(study.features if measured.groups is None else measured.groups)
    if not values.shape == std.shape == (count,):
        cause = f"`{method.name}` gave values of shape {values.shape} for {count:,} features"
        raise FeatError(cause, "this is a fault in the package that provides it")
    if not np.isfinite(values).all():
        places = measured.groups or [[at] for at in range(count)]
        names = [study.name_of(places[at]) for at in range(count) if not np.isfinite(values[at])]
        cause = f"`{method.name}` has no finite value for {listing(names)}"
        raise FeatError(cause, "`select variance` drops constant features; `scale` tames huge ones")
    if measured.groups is not None or len(study.groups) == count:
        return values, std
    combine: np.ufunc = np.add if method.adds_up else np.maximum
    return (
        np.array([combine.reduce(values[list(group)]) for group in study.groups]),
        np.array([std[group[0]] if len(group) == 1 else np.nan for group in study.groups]),
    )


def _name_correlated(study: Study) -> None:
    if study.grouped == "correlated" or len(study.features) > _MOST_SCREENED:
        return
    group_of = {at: index for index, group in enumerate(study.groups) for at in group}
    apart = [each for each in clusters(study.x) if len({group_of[at] for at in each}) > 1]
    if apart:
        named = [listing(study.features[at].name for at in each) for each in apart[:_MOST_NAMED]]
        more = [f"and {len(apart) - _MOST_NAMED:,} more sets"] if len(apart) > _MOST_NAMED else []
        study.note(
            f"strongly correlated features may hide each other: {'; '.join(named + more)}. "
            "`grouped=correlated` scores each set as one"
        )
