from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from featdsl.engine.covariance import Scatter
from featdsl.errors import counted
from featdsl.plugin import (
    NUMBERS,
    Add,
    Check,
    Columns,
    Count,
    Covariance,
    Drop,
    Edits,
    FeatError,
    Note,
    Operator,
    combine,
)

MOST_COLUMNS = 5_000
MOST_WEIGHTS = 100_000


class Reduce(Operator):
    """Replace columns by their leading components: `pca_1`, `pca_2`, ..., or `<prefix>_1`, ...

    `pca` centres the columns and `svd` does not, as scikit-learn's PCA and TruncatedSVD; neither
    scales them. It keeps `k` components, or else the fewest that explain more than the share
    `variance` (0.95). It learns from the rows that miss none of the columns, and any other row
    gives missing. The limits are 5,000 columns, and 100,000 for columns times components.
    """

    name = "reduce"
    takes = NUMBERS
    examples = ("reduce x, n, flag with pca k=2", "reduce x, n with svd variance=0.9 keep_source")
    method: Literal["pca", "svd"] = "pca"
    k: Count | None = None
    variance: Annotated[float, Meta(gt=0, le=1)] | None = None
    prefix: str | None = None
    keep_source: bool = False

    def __post_init__(self) -> None:
        if self.k and self.variance:
            raise FeatError("`k` and `variance` both say how many to keep", "remove one")

    async def fit(self, columns: Columns) -> Edits:
        if len(columns) > MOST_COLUMNS:
            cause = f"`reduce` is given {len(columns):,} columns; the limit is {MOST_COLUMNS:,}"
            raise FeatError(cause, "`select` among them first")
        scatter = await Covariance(*columns)
        axes, explained = self._leading(scatter)
        means = scatter.means * (self.method == "pca")
        # Only a column far from zero must be centred before it is weighted, lest digits cancel.
        far = np.abs(means) > 100 * np.sqrt(scatter.products.diagonal() / scatter.size)
        terms = [x - mean if own else x for x, mean, own in zip(columns, means, far, strict=True)]
        components = [
            combine("+", [x * weight for x, weight in zip(terms, axis, strict=True)]) - shift
            for axis, shift in zip(axes, axes @ (means * ~far), strict=True)
        ]
        stem = self.prefix or self.method
        return [
            Drop([] if self.keep_source else columns, spare_roles=True),
            *[Add(f"{stem}_{at}", each) for at, each in enumerate(components, start=1)],
            Note(f"{counted(len(axes), 'component')}, with {explained:.1%} of the variance"),
            Check(components[0].is_missing(), f"a missing value, and so no `{stem}_1`"),
        ]

    def _leading(self, scatter: Scatter) -> tuple[NDArray[np.float64], float]:
        """The components to keep, one to a row, and their share of the variance."""
        size, means, products = scatter
        if not size:
            raise FeatError("no training row has all of these columns", "`impute` them first")
        with np.errstate(all="ignore"):
            matrix = products if self.method == "pca" else products + size * np.outer(means, means)
        if not np.isfinite(matrix).all():
            raise FeatError("these values are too large to square", "`scale` them first")
        axes = np.linalg.eigh(matrix).eigenvectors.T[::-1]
        axes *= np.sign(np.take_along_axis(axes, np.abs(axes).argmax(1, keepdims=True), 1))
        variances = ((axes @ products) * axes).sum(axis=1).clip(0).cumsum()
        shares = variances / variances[-1] if variances[-1] else np.ones(len(axes))
        wanted = min(self.variance or 0.95, 1 - 1e-12)  # what is left beyond that is rounding
        count = self.k or int((shares <= wanted).sum()) + 1
        if count > len(axes):
            cause = f"`k` is {count}, but {counted(len(axes), 'column')} cannot give so many"
            raise FeatError(cause, "lower `k`; `*, :bool` takes indicators too")
        if count * len(axes) > MOST_WEIGHTS:
            raise FeatError(
                f"{count:,} components of {len(axes):,} columns pass the limit of "
                f"{MOST_WEIGHTS:,} weights",
                "lower `k`, or use `sklearn ... step=PCA(n_components=...)`",
            )
        return axes[:count], float(shares[count - 1])
