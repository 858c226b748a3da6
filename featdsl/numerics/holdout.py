"""One fold: the rows that a model learns from, and the rows that it is scored on."""

from collections.abc import Callable
from dataclasses import dataclass

from featdsl.numerics.arrays import Array, Floats


@dataclass(frozen=True, eq=False)
class Holdout:
    """Every fold has the same columns but its own matrices, since steps are refitted per fold.

    Targets are class codes from 0, of which a fold may lack some, or floats. `restore` maps a
    vector of regression predictions to the target's original units, which `y_scored` is in.
    """

    x_fit: Floats
    y_fit: Array
    x_scored: Floats
    y_scored: Array
    restore: Callable[[Floats], Floats] | None = None
