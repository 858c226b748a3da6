from __future__ import annotations

from typing import Literal

from featdsl.plugin import NUMBERS, Column, Edits, Extremes, Moments, OneToOne, Quantiles, Replace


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
        if self.method == "standard":
            _, center, spread = await Moments(x)
        elif self.method == "robust":
            low, center, high = await Quantiles(x, [0.25, 0.5, 0.75])
            spread = high - low
        else:
            low, high = await Extremes(x)
            center, spread = (low, high - low) if self.method == "minmax" else (0, max(-low, high))
        spread = spread or 1
        return [Replace(x, (x - center) * (1 / spread), inverse=lambda y: y * spread + center)]
