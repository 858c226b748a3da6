"""Fit many logistic models at once, each starting from the Hessian of a model close to it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from featdsl.numerics.arrays import Floats, Mask
from featdsl.numerics.scorers.likelihood import CONVERGED, Likelihood
from featdsl.numerics.scorers.systems import SubsetSystems

MOST_STEPS = 30
MEMORY = 12
# Single precision gives a decrement well enough down to here, per row.
ROUGH_FLOOR = 1e-11
# Near enough, and closing in fast enough, for the decrement to measure the distance left.
NEAR, CONTRACTION, SAFETY = 1e-2, 0.1, 3.0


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
        rough &= ~(active & (decrement < 100 * ROUGH_FLOOR * rows)).any(axis=1)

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
        self._folds = folds
        self._designs = []  # Scaled so that margins come out in units of the row's reach.
        for fold, inverse in zip(folds, systems.inverse, strict=True):
            design = fold.scored_design
            spread = np.einsum("itiu->tu", inverse.reshape(2 * fold.observed.shape))
            leverage = np.einsum("tr,tr->r", spread @ design, design) * (1 if fold.binary else 2)
            self._designs.append((design / np.sqrt(leverage)).astype(np.float32))

    def settled(self, weights: Floats, decrement: Floats, asked: Mask) -> Mask:
        closest = np.zeros(asked.shape)
        for index, fold in enumerate(self._folds):
            (models,) = asked[index].nonzero()
            if len(models):
                margins = fold.margins(weights[index, models], self._designs[index])
                if fold.binary:
                    leads = np.abs(margins[:, 0])
                else:
                    margins.sort(axis=1)
                    leads = margins[:, -1] - margins[:, -2]
                closest[index, models] = leads.min(axis=1)
        return np.asarray(closest > SAFETY * np.sqrt(decrement))
