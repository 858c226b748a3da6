"""Fit many logistic models at once, each starting from the Hessian of a model close to it."""

from collections.abc import Sequence

import numpy as np

from featdsl.numerics.arrays import Floats, Mask, batches
from featdsl.numerics.likelihood import CONVERGED, Likelihood
from featdsl.numerics.scorers.systems import SubsetSystems

MOST_STEPS = 30
MEMORY = 6
# Single precision gives a decrement well enough down to here, per row.
ROUGH_FLOOR = 1e-11
# Near enough, and closing in fast enough, for the decrement to measure the distance left.
NEAR, CONTRACTION, SAFETY = 1e-2, 0.1, 2.0


def descend(
    folds: Sequence[Likelihood], systems: SubsetSystems, start: Floats, active: Mask, labels: bool
) -> tuple[Floats, Mask]:
    """Weights as [folds, subsets, unknowns], and which of them have converged.

    Only `active` models move. The steps are Newton's with the shared Hessian, corrected for each
    model by L-BFGS. If only `labels` matter, a model stops once none of them can change.
    """
    rows = np.array([[fold.rows] for fold in folds])
    converged = np.zeros_like(active)
    active = active.copy()
    early = _LabelCheck(folds, systems) if labels and systems.dropping else None
    rough = np.full(len(folds), early is not None)

    def gradients(at: Floats) -> Floats:
        result = np.zeros_like(at)
        for index, fold in enumerate(folds):
            (moving,) = active[index].nonzero()
            if len(moving):
                result[index, moving] = fold.gradients(at[index, moving], rough[index])
        result *= systems.masks
        return result

    history = _History(systems)
    weights, gradient = start, gradients(start)
    answer = start.copy()
    previous = np.full(active.shape, np.inf)
    for _ in range(MOST_STEPS):
        step = history.newton_step(gradient)
        decrement = np.vecdot(step, gradient)
        trial = weights - step
        done = active & ~rough[:, np.newaxis] & (np.abs(decrement) < CONVERGED * rows)
        if early:
            closing = active & (decrement < np.minimum(NEAR, CONTRACTION * previous))
            done |= early.settled(trial, np.maximum(decrement, ROUGH_FLOOR * rows), closing)
        answer[done] = trial[done]
        converged |= done
        active &= ~done & np.isfinite(decrement)
        if not active.any():
            break
        rough &= ~(active & (decrement < 4 * ROUGH_FLOOR * rows)).any(axis=1)

        next_gradient = gradients(trial)
        history.add(-step, next_gradient - gradient)
        # A slope that has reversed and grown means an overshoot. The model stays where it was,
        # and what the step taught about the curvature shortens the next one.
        overshot = -np.vecdot(next_gradient, step) > np.maximum(decrement, NEAR)
        if overshot.any():
            trial[overshot], next_gradient[overshot] = weights[overshot], gradient[overshot]
        weights, gradient, previous = trial, next_gradient, np.where(overshot, 0, decrement)
    answer[active] = weights[active]
    return answer, converged


class _History:
    """The latest steps and the changes of gradient that they caused."""

    def __init__(self, systems: SubsetSystems) -> None:
        self._systems = systems
        self._pairs: list[tuple[Floats, Floats, Floats]] = []

    def add(self, step: Floats, change: Floats) -> None:
        curvature = np.vecdot(step, change)
        self._pairs = self._pairs[1 - MEMORY :]
        self._pairs.append((step, change, np.where(curvature > 0, 1 / curvature, 0)))

    def newton_step(self, gradient: Floats) -> Floats:
        shares = []
        for step, change, flatness in reversed(self._pairs):
            shares.append(flatness * np.vecdot(step, gradient))
            gradient = gradient - shares[-1][..., np.newaxis] * change
        result = self._systems.solve(gradient)
        for step, change, flatness in self._pairs:
            result += (shares.pop() - flatness * np.vecdot(change, result))[..., np.newaxis] * step
        return result


class _LabelCheck:
    """By Cauchy-Schwarz, a row's margin has at most `sqrt(leverage * decrement)` left to move."""

    def __init__(self, folds: Sequence[Likelihood], systems: SubsetSystems) -> None:
        self._by_margin = folds[0].by_margin
        # Repeating rows gives every fold as many, so that one product serves them all.
        rows = np.arange(max(fold.scored_design.shape[1] for fold in folds))
        designs = np.array([fold.scored_design.take(rows, axis=1, mode="wrap") for fold in folds])
        blocks = systems.inverse.reshape(len(folds), *(2 * folds[0].observed.shape))
        leverage = np.einsum("ftr,ftr->fr", np.einsum("fitiu->ftu", blocks) @ designs, designs)
        designs /= np.sqrt(leverage * (1 if folds[0].binary else 2))[:, np.newaxis]
        self._designs = designs.astype(np.float32)  # Margins come out in units of their reach.

    def settled(self, weights: Floats, decrement: Floats, asked: Mask) -> Mask:
        settled = asked.copy()
        folds, terms, rows = self._designs.shape
        models = np.flatnonzero(asked.any(axis=0))
        for batch in batches(len(models), folds * rows * (weights.shape[2] // terms + 1)):
            some = models[batch]
            by_margin = self._by_margin(weights[:, some]).astype(np.float32)
            margins = by_margin.reshape(folds, -1, terms) @ self._designs
            margins = margins.reshape(folds, len(some), -1, rows)
            reach = SAFETY * np.sqrt(decrement[:, some], dtype=np.float32)
            if margins.shape[2] == 1:
                settled[:, some] &= np.abs(margins, out=margins).min(axis=(2, 3)) > reach
            else:
                bar = margins.max(axis=2, keepdims=True) - reach[..., np.newaxis, np.newaxis]
                settled[:, some] &= np.count_nonzero(margins >= bar, axis=(2, 3)) == rows
        return settled
