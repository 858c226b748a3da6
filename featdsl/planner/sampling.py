"""The seeded samples that `sample=N` asks for."""

from dataclasses import replace

import numpy as np

from featdsl.engine.groups import Counts
from featdsl.engine.requests import together
from featdsl.engine.rows import both, draw
from featdsl.engine.statistics import Over, Quantiles
from featdsl.formulas import Formula, Literal, if_else
from featdsl.planner.binding import Step
from featdsl.planner.scope import Role, Rows, Scope
from featdsl.planner.script import Script
from featdsl.plugin.questions import Target, Task
from featdsl.plugin.studies import Examine

_FEWEST_OF_A_CLASS = 10  # so that a rare class still reaches every fold
_OWN_DRAW = 2**33  # apart from the seeds of the split and the folds


def sample_size(request: Examine, step: Step, script: Script) -> int | None:
    """The statement's own `sample=`, or else that of the `model` statement whose model it uses."""
    default = script.model_at(step) if request.needs_model and not request.scoring.model else None
    return request.scoring.sample or (default.get("sample") if default else None)


async def sampled(scope: Scope, target: Target | None, size: int, seed: int) -> Rows:
    """The scope's rows, cut to about so many training rows and as many test rows."""
    rows = scope.rows
    classes = target.y if target and target.task is Task.CLASSIFICATION else None
    chosen = await _sample(scope, rows.training, classes, size, seed)
    if rows.held_out is not None and rows.test is not None:
        # A rare class gets no extra test rows, which would bias the scores.
        chosen = if_else(rows.held_out, await _sample(scope, rows.test, None, size, seed), chosen)
    return replace(rows, kept=both(rows.kept, chosen.fill_missing(False)))


def thinned(rows: Formula, height: int, size: int | None, seed: int) -> Formula:
    """About so many of the rows of a table of test rows."""
    return rows if size is None else both(rows, draw(seed + _OWN_DRAW) < size / max(1, height))


async def _sample(
    scope: Scope, rows: Formula, classes: Formula | None, size: int, seed: int
) -> Formula:
    """Whole groups, or else each class in its share. Either way it spans all of any `time`."""
    if group := scope.with_role(Role.GROUP):
        groups = await Over(rows, Counts(group.column))
        order = np.random.default_rng(seed).permutation(len(groups))
        counts = groups["count"].to_numpy()[order]
        return groups.lookup((counts.cumsum() - counts < size)[order.argsort()])
    lot = draw(seed + _OWN_DRAW)
    strata = await Over(rows, Counts(Literal(0) if classes is None else classes))
    counts = strata["count"].to_numpy()
    # Rounding the running total, not each share, keeps the sum exact.
    quotas = np.diff(np.round(counts.cumsum() * size / counts.sum()), prepend=0)
    if classes is not None:
        quotas = np.maximum(quotas, _FEWEST_OF_A_CLASS)
    cuts = [
        _lot_below(lot, both(rows, strata.position == at), int(quota), int(count))
        for at, (quota, count) in enumerate(zip(quotas, counts, strict=True))
    ]
    return lot < strata.lookup(await together(*cuts))


async def _lot_below(lot: Formula, rows: Formula, wanted: int, count: int) -> float:
    if wanted >= count:
        return 1.0
    return (await Over(rows, Quantiles(lot, [(wanted - 0.5) / (count - 1)])))[0]
