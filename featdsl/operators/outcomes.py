"""The target as numbers to average by group, for the operators that learn from it."""

from typing import NamedTuple

from featdsl.plugin import Formula, Moments, Target, Task


class Outcome(NamedTuple):
    """`y * unit + origin` is a quantity, or is 1 in the rows of the class `label`."""

    y: Formula
    label: str = ""
    origin: float = 0.0
    unit: float = 1.0


async def outcomes_of(target: Target) -> list[Outcome]:
    """One outcome for a quantity or for two classes, and else one for each class."""
    if target.task is Task.REGRESSION:
        # In standard units, sums of squares neither overflow nor cancel.
        _, mean, std = await Moments(target.y)
        return [Outcome((target.y - mean) * (1 / (std or 1)), origin=mean, unit=std or 1)]
    classes = [Outcome(target.y == at, label) for at, label in enumerate(target.labels)]
    if len(classes) > 2:
        return classes
    return [classes[1 if target.positive is None else target.positive]]
