"""Results, made ready for a page."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from featdsl.planner.results import Result
from featdsl.report.tables import Excerpt, by_importance, excerpt, form_of
from featdsl.report.trees import Branch, top_of
lazy from featdsl.numerics.trees.ensemble import splits_by_level
lazy from featdsl.report.charts import charts_of

_ROWS_BESIDE_A_CHART, _MOST_RANKED = 8, 15


@dataclass(frozen=True)
class Finding:
    """A result with its charts, and with its statement's text and notes where they are known."""

    result: Result
    statement: str
    notes: Sequence[str] = ()

    @property
    def form(self) -> str:
        return form_of(self.result)

    @property
    def has_shap(self) -> bool:
        return "shap" in self.result.details

    @property
    def table(self) -> Excerpt:
        return excerpt(self.result)

    @property
    def brief(self) -> Excerpt:
        return excerpt(self.result, _ROWS_BESIDE_A_CHART)

    def charts(self) -> list[Markup]:
        return [Markup(draw(self.result).svg()) for draw in charts_of(self.result).values()]

    def tree(self) -> Branch | None:
        details = self.result.details
        if "tree" not in details:
            return None
        tree = details["tree"]()
        if splits_by_level(tree):  # rules are drawn as thresholds, which such a split lacks
            return None
        return top_of(tree, details["features"], details["classes"])


@dataclass(frozen=True)
class Standing:
    """A feature by one method: its rank, and its importance as a share of the largest."""

    rank: int
    share: float


def standings(findings: Sequence[Finding]) -> dict[str, list[Standing | None]]:
    """The leading features by each method. One low rank does not hide another method's first."""
    methods = [_standings(finding.result) for finding in findings]
    features = dict.fromkeys([*method for method in methods])

    def merit(feature: str) -> float:
        return sum(1 / method[feature].rank for method in methods if feature in method)

    best = sorted(features, key=merit, reverse=True)[:_MOST_RANKED]
    return {feature: [method.get(feature) for method in methods] for feature in best}


def _standings(result: Result) -> dict[str, Standing]:
    table = by_importance(result)
    values = table["importance"].cast(float).fill_nan(None)
    ranks = values.rank("min", descending=True)
    shares = (values / values.max()).fill_nan(0).clip(0, 1) * (values > 0)
    return {
        feature: Standing(rank, share)
        for feature, rank, share in zip(table["feature"], ranks, shares, strict=True)
        if rank is not None
    }
