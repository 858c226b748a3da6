"""Solve one symmetric system on many subsets of its unknowns, without a factorisation for each."""

import numpy as np

from featdsl.numerics.arrays import Floats, Ints, Mask

# The factor by which collinearity may inflate rounding error before an answer is distrusted.
MOST_INFLATION = 1e6
# Lets an exactly singular matrix be inverted, into numbers so large that they are distrusted.
JITTER = 1 + 2e-15


def anchor_of(masks: Mask) -> Mask:
    """The union of the subsets or their intersection, whichever they differ from less."""
    union, common = masks.any(axis=0), masks.all(axis=0)
    sizes = masks.sum(axis=1)
    dropped, added = np.count_nonzero(union) - sizes.min(), sizes.max() - np.count_nonzero(common)
    return np.asarray(union if dropped <= added else common)


class SubsetSystems:
    """The inverses of `matrix[fold][mask][:, mask]`, for every fold and mask.

    Only the anchor's block is inverted. Either the anchor is everything, and each subset drops
    some unknowns, or each subset adds some to it. Both change the inverse by a term of low rank,
    `V.T @ inv(C) @ V`, with one row of `V` for each unknown that moves.
    """

    def __init__(self, matrix: Floats, masks: Mask, anchor: Mask) -> None:
        self.masks = masks
        moves, real = _padded_indices(masks ^ anchor)
        self.dropping = bool(anchor.all())
        if self.dropping:
            self.inverse = _invert(matrix)
            directions, coupling = self.inverse, -self.inverse
        else:
            down, across = np.ix_(anchor, anchor)
            self.inverse = np.zeros_like(matrix)
            self.inverse[:, down, across] = _invert(matrix[:, down, across])
            directions = np.eye(len(anchor)) - matrix[:, :, anchor] @ self.inverse[:, anchor]
            coupling = matrix - matrix[:, :, anchor] @ (self.inverse[:, anchor] @ matrix)
        core = coupling[:, moves[:, :, np.newaxis], moves[:, np.newaxis, :]]
        self._directions = directions[:, moves]
        if not real.all():
            both_real = real[:, :, np.newaxis] & real[:, np.newaxis, :]
            core = np.where(both_real, core, np.eye(moves.shape[1]))
            self._directions *= real[:, :, np.newaxis]
        single = moves.shape[1] == 1
        self._scaled = self._directions / core if single else _invert(core) @ self._directions

        # The diagonal of each subset's inverse. Dropping only lowers it, so the anchor's bounds it.
        self.variances = self.inverse.diagonal(axis1=1, axis2=2)[:, np.newaxis]
        if not self.dropping:
            self.variances = self.variances + (self._directions * self._scaled).sum(axis=2)
        inflation = self.variances * matrix.diagonal(axis1=1, axis2=2)[:, np.newaxis]
        self.inflation = np.where(inflation >= 0, inflation, np.inf).max(axis=2)
        self.trusted = self.inflation < MOST_INFLATION

    def solve(self, right: Floats) -> Floats:
        """From and to [..., folds, subsets, unknowns]. Subsets may share one right-hand side."""
        along = np.vecdot(self._directions, right[..., np.newaxis, :])
        solution: Floats = np.einsum("...d,...du->...u", along, self._scaled)
        solution += right @ self.inverse
        solution *= self.masks
        return solution


def _padded_indices(masks: Mask) -> tuple[Ints, Mask]:
    """Each row's true places, padded to one length, and which of them are not padding."""
    counts = masks.sum(axis=1)
    real = np.arange(counts.max()) < counts[:, np.newaxis]
    indices = np.zeros(real.shape, dtype=np.intp)
    indices[real] = masks.nonzero()[1]
    return indices, real


def _invert(matrices: Floats) -> Floats:
    matrices = matrices.copy()
    np.einsum("...ii->...i", matrices)[...] *= JITTER
    try:
        return np.asarray(np.linalg.inv(matrices), dtype=np.float64)
    except np.linalg.LinAlgError:
        return np.full_like(matrices, np.nan)
