"""What a search needs from a model: the scores of candidate subsets of the columns."""

from typing import Protocol

from featdsl.numerics.arrays import Floats, Groups, Mask, as_masks


class SubsetScorer(Protocol):
    columns: int

    def score(self, masks: Mask) -> Floats:
        """Scores as [subsets, folds], for subsets given as a [subsets, columns] mask."""

    def __call__(self, subsets: Groups) -> Floats:
        """The same, for subsets given as lists of column indices."""
        return self.score(as_masks(subsets, self.columns))
