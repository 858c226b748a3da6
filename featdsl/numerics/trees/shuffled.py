"""Scores of a tree ensemble with each group of columns shuffled."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from featdsl.numerics.arrays import BATCH_CELLS, Floats, Groups, Ints, Mask, batches, on_grid
from featdsl.numerics.holdout import Holdout
from featdsl.numerics.metrics import Metric
from featdsl.numerics.parallel import cores, even_shares, in_threads
from featdsl.numerics.predictions import Computed
from featdsl.numerics.trees.ensemble import Ensemble
from featdsl.numerics.trees.reroute import MOST_REPEATS, add_tree

PASS_CELLS = 4 * BATCH_CELLS  # Larger than usual, since each pass walks every tree again.


class ShuffledTrees:
    """`voters`, if given, marks for each tree the rows that it predicts."""

    def __init__(
        self, model: Ensemble, holdout: Holdout, metric: Metric, voters: Sequence[Mask] | None
    ) -> None:
        self.model, self.metric, self.voters = model, metric, voters
        self.x = model.inputs(holdout.x_scored)
        bound = sum(np.abs(tree.values).max() for tree in model.trees)
        self.values = [on_grid(tree.values, bound) for tree in model.trees]

        votes = np.full(len(self.x), len(model.trees) if model.averaged else 1)
        if voters is not None:
            votes = sum(voters, start=np.zeros_like(votes))
        self.scored = slice(None) if votes.all() else votes > 0
        self.votes = votes[self.scored]
        self.holdout = replace(holdout, y_scored=holdout.y_scored[self.scored])

    def losses(self, groups: Groups, donors: Ints) -> Iterator[Floats]:
        """For each group in turn, how far the score falls under each shuffle."""
        cells = len(self.x) * len(self.model.offset)
        repeats = list(batches(len(donors), max(cells, PASS_CELLS // MOST_REPEATS), PASS_CELLS))
        for some in batches(len(groups), cells * repeats[0].stop, PASS_CELLS):
            yield from np.hstack([self._pass(groups[some], donors[part]) for part in repeats])

    def _pass(self, groups: Groups, donors: Ints) -> Floats:
        group_of = np.full(self.x.shape[1], len(groups), dtype=np.uint32)
        for index, group in enumerate(groups):
            group_of[list(group)] = index
        by_row = np.ascontiguousarray(donors.T, dtype=np.uint32)
        rows, outputs = len(self.x), len(self.model.offset)
        plain = np.zeros((rows, outputs))
        changes = np.zeros((rows, len(groups), len(donors), outputs))

        def walk(share: slice) -> None:
            own = np.arange(share.start, share.stop, dtype=np.uint32)
            for index, (tree, values) in enumerate(zip(self.model.trees, self.values, strict=True)):
                voting = own if self.voters is None else own[self.voters[index][share]]
                inputs = (self.x, voting, by_row, group_of)
                add_tree(tree.splits, values, tree.first_output, *inputs, plain, changes)

        in_threads(walk, even_shares(rows, cores()))
        baseline = self._score(plain[:, np.newaxis])
        sums = changes.reshape(rows, -1, outputs)
        sums += plain[:, np.newaxis]
        scores = [self._score(sums[:, some]) for some in batches(sums.shape[1], plain.size)]
        return np.reshape(baseline - np.concatenate(scores), (len(groups), len(donors)))

    def _score(self, sums: Floats) -> Floats:
        """From the trees' summed values, as [rows, models, outputs]."""
        raw = np.divide(sums[self.scored].transpose(1, 2, 0), self.votes, order="C")
        raw += self.model.offset[:, np.newaxis]
        predictions = Computed(raw, self.model.link, self.model.classes)
        return self.metric.score_all(predictions, self.holdout)
