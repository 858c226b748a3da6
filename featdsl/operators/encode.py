"""Encoding columns that have too many levels for an indicator each."""

from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from featdsl.engine.cells import Sums
from featdsl.formulas import Array, call
from featdsl.operators.crossfit import cross_fitted
from featdsl.operators.hashing import HashBucket
from featdsl.operators.outcomes import Outcome, outcomes_of
from featdsl.plugin import (
    LEVELS,
    TEXT,
    Add,
    Column,
    Count,
    Counts,
    CrossFitting,
    Edits,
    Expanding,
    FeatError,
    Formula,
    Groups,
    Note,
    OneToOne,
    Replace,
    Seed,
    Share,
    Tally,
    Target,
    TheTarget,
    Unseen,
    Width,
    apply_routine,
    fn,
    if_else,
    together,
    unseen_levels,
)


class Encode(OneToOne, Expanding):
    """Replace levels by numbers that say something of them. `*` stands for the text columns.

    `target` gives the level's mean target, drawn towards the prior (the mean of all rows) as by
    scikit-learn's TargetEncoder; a number for `smooth` weighs the prior as so many rows. Two
    classes give the share of the positive one, or else of the last; more give `x_<class>` for
    each. An unseen level gives the prior.

    `woe` gives the weight of evidence for the positive one of two classes: the log of
    `(p + smooth) / (P + 2 smooth)` over the same for the negatives, where the level has `p` of
    the `P` positive rows. `smooth` is 0.5 unless given; 0 gives feature-engine's values. An
    unseen level gives 0, and so does one whose weight would be infinite.

    Both cross-fit: a training row is encoded from the other `cv` folds, so the training output
    differs from a replay of those rows. Under `time` it is encoded from strictly earlier rows,
    prior included, and memory grows with the distinct pairs of level and time; rows of the very
    first time get the prior of all the training rows.

    `count` gives the number of training rows with the level, and 0 for an unseen one. For these
    three, missing is a level if training had it, and else is treated as an unseen one is.

    `hash` gives `k` indicators, `x_hash_0`, ..., as scikit-learn's FeatureHasher does with
    `alternate_sign=False` (MurmurHash3). It learns nothing, missing gives all zeros, and it
    cannot be exported.
    """

    name = "encode"
    takes, picks = LEVELS, TEXT
    examples = (
        "encode color, n with target",
        'encode color with target smooth=10 cv=3 as="{col}_rate"',
        "encode color, size with woe",
        "encode color with count",
        "encode color, n with hash k=4",
    )
    method: Literal["target", "woe", "count", "hash"]
    smooth: Literal["auto"] | Annotated[float, Meta(ge=0, le=1e15)] = "auto"
    cv: Annotated[int, Meta(ge=2, le=100)] = 5
    seed: Seed = 0
    k: Width = 32
    unseen: Unseen = "allow"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.only_for("target woe", "smooth", "cv", "seed")
        self.only_for("target woe count", "unseen", "as_")
        self.only_for("target hash", "keep_source")
        self.only_for("hash", "k")

    async def fit_column(self, x: Column) -> Edits:
        if self.method == "hash":
            (found,) = apply_routine(HashBucket(self.k), [fn.text(x)])
            parts = [(f"hash_{at}", fn.same(found, at)) for at in range(self.k)]
            return self.expand(x, parts, indicators=True)
        if self.method == "count":
            levels = await Counts(x)
            counts = levels.lookup(levels["count"].cast(float)).fill_missing(0.0)
            edits: Edits = [Replace(x, counts)]
        else:
            levels, parts = await self._by_target(x)
            edits = self._placed(x, parts)
        return [*edits, unseen_levels(x, levels.position, self.unseen)]

    async def _by_target(self, x: Column) -> tuple[Groups, list[tuple[str, Formula]]]:
        target = await TheTarget()
        if self.method == "woe":
            _need_two_classes(target)
        levels, (rows, _), outcomes = await together[Any](
            Counts(x), Tally(~target.y.is_missing()), outcomes_of(target)
        )
        folds = await CrossFitting(min(self.cv, max(rows, 2)), self.seed)
        encodings = await together(
            *[cross_fitted(each.y, levels, folds, partial(self._rule, each)) for each in outcomes]
        )
        return levels, list(zip([each.label for each in outcomes], encodings, strict=True))

    @np.errstate(divide="ignore", invalid="ignore")
    def _rule(self, outcome: Outcome, own: Sums, overall: Sums) -> NDArray[np.float64]:
        smooth = None if self.smooth == "auto" else self.smooth
        if self.method == "woe":
            return _weight_of_evidence(own, overall, 0.5 if smooth is None else smooth)
        return _shrunk_mean(own, overall, smooth) * outcome.unit + outcome.origin

    def _placed(self, x: Column, parts: list[tuple[str, Formula]]) -> Edits:
        if len(parts) == 1 and self.keep_source:
            raise FeatError("this encoding works in place", 'write `as="{col}_encoded"` for a copy')
        if len(parts) == 1:
            return [Replace(x, parts[0][1])]
        if self.as_ is None:
            return self.expand(x, parts)
        stem = self.as_.replace("{col}", x.name)
        return [Add(f"{stem}_{label}", part, x) for label, part in parts]


def _need_two_classes(target: Target) -> None:
    if len(target.labels) != 2:
        has = f"has {len(target.labels)}" if target.labels else "is a quantity"
        raise FeatError(f"`woe` needs two classes, and `{target.name}` {has}", "use `with target`")
    target.positive_class("weight of evidence")


def _moments(sums: Sums) -> tuple[NDArray[np.float64], ...]:
    count, total, squares = np.moveaxis(sums, -1, 0)
    mean = total / count
    return count, mean, np.maximum(squares / count - mean * mean, 0)


def _shrunk_mean(own: Sums, overall: Sums, smooth: float | None) -> NDArray[np.float64]:
    (count, mean, variance), (_, prior, overall_variance) = _moments(own), _moments(overall)
    weight = count / (count + (variance / overall_variance if smooth is None else smooth))
    return np.where((count > 0) & (weight > 0), weight * mean + (1 - weight) * prior, prior)


def _weight_of_evidence(own: Sums, overall: Sums, smooth: float) -> NDArray[np.float64]:
    def odds(sums: Sums, added: float) -> NDArray[np.float64]:
        positives = sums[..., 1].round()
        return np.divide(positives + added, sums[..., 0] - positives + added)

    weight = np.log(odds(own, smooth) / odds(overall, 2 * smooth))
    return np.where((own[..., 0] > 0) & np.isfinite(weight), weight, 0.0)


class Pool(OneToOne):
    """Give rare and unseen levels one `label`. The result is text, and missing stays missing.

    A level is kept if it has at least `min_share` of the training values and, with `top=`, is
    among so many of the commonest; a tie goes to the level that sorts first. `*` stands for the
    text columns.
    """

    name = "pool"
    takes, picks = LEVELS, TEXT
    examples = ("pool color min_share=0.3", "pool color, n top=2 label=rest")
    min_share: Share = 0.01
    top: Count | None = None
    label: str = "other"

    async def fit_column(self, x: Column) -> Edits:
        groups = await Counts(x)
        counts = groups.table.with_columns(level=groups.levels).drop_nulls()
        common = counts.filter(counts["count"].to_numpy() / counts["count"].sum() >= self.min_share)
        ranked = common.sort("count", descending=True, maintain_order=True)
        kept = ranked["level"][: self.top].sort()
        pooled = if_else(call("in", x, Array(kept)), fn.text(x), self.label)
        if self.label not in kept.to_list():
            return [Replace(x, pooled)]
        return [Replace(x, pooled), Note(f"rare levels of `{x.name}` join its own `{self.label}`")]
