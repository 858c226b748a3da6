import math
from typing import Literal

from featdsl.operators.offsets import exact_origin
from featdsl.plugin import (
    NUMBERS,
    Column,
    Edits,
    Extremes,
    Formula,
    Moments,
    OneToOne,
    Quantiles,
    Replace,
)


class Scale(OneToOne):
    """Shift and scale numbers, as scikit-learn's scalers do. It is invertible.

    `standard` takes the mean and the standard deviation, `minmax` the minimum and the range,
    `maxabs` the largest magnitude, `robust` the median and the interquartile range. A spread of
    exactly zero divides by 1.
    """

    name = "scale"
    takes = NUMBERS
    examples = ("scale x, n standard", "scale x minmax", "scale x maxabs", 'scale x robust as="z"')
    method: Literal["standard", "minmax", "maxabs", "robust"] = "standard"

    async def fit_column(self, x: Column) -> Edits:
        center, spread = await self._measured(x)
        origin = exact_origin(x, center)
        if origin:
            center, spread = await self._measured(x - origin)
        if spread == math.inf:  # the range is too wide for a float, though half of it is not
            center, spread = await self._measured(x * 0.5)
            return [Replace(x, (x * 0.5 - center) / spread, lambda y: (y * spread + center) * 2)]
        spread = spread or 1
        centred = (x - origin if origin else x) - center
        scaled = centred * (1 / spread) if math.isfinite(1 / spread) else centred / spread
        return [Replace(x, scaled, inverse=lambda y: y * spread + (center + origin))]

    async def _measured(self, x: Formula) -> tuple[float, float]:
        """The centre and the spread."""
        if self.method == "standard":
            return (await Moments(x))[1:]
        if self.method == "robust":
            low, median, high = await Quantiles(x, [0.25, 0.5, 0.75])
            return median, high - low
        low, high = await Extremes(x)
        return (low, high - low) if self.method == "minmax" else (0, max(-low, high))
