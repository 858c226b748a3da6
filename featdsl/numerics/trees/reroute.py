"""The kernel of permutation importance: follow a shuffled row only from where it turns off."""

import numpy as np

from featdsl.numerics.arrays import Array, Floats, Ints
from featdsl.numerics.trees.compiled import goes_right, kernel

# A row with one group's columns taken from its donor, on its way down from where it turned off.
DETOUR = np.dtype(
    [
        ("node", np.int32),
        ("row", np.uint32),
        ("donor", np.uint32),
        ("group", np.uint32),
        ("repeat", np.uint32),
        ("home", np.uint32),
    ]
)
QUEUED = 1024
MOST_REPEATS = 64  # One bit each.


@kernel
def add_tree(
    splits: Array,
    values: Floats,
    first_output: int,
    x: Array,
    rows: Ints,
    donors: Ints,
    group_of: Ints,
    plain: Floats,
    changes: Floats,
) -> None:
    """Add a tree's values to `plain`, and what each shuffle does to them to `changes`.

    `donors` is [rows, repeats], `plain` [rows, outputs], `changes` [rows, groups, repeats,
    outputs]. A column in `group_of` whose group is out of that range is never shuffled.
    """
    groups, repeats = changes.shape[1:3]
    detours = np.empty(QUEUED + min(groups, len(splits)) * repeats + 1, dtype=DETOUR)
    pending = np.empty(len(detours), dtype=np.uint32)
    turned = np.zeros(groups, dtype=np.uint64)
    queued = 0
    for row in rows:
        turned[:] = 0
        first, node = queued, 0
        while node >= 0:
            split = splits[np.uint32(node)]
            feature, group = split.feature, group_of[split.feature]
            right = goes_right(split, x[row, feature])
            node = split.right if right else split.left
            if group >= groups:
                continue
            other, gone = split.left if right else split.right, turned[group]
            for repeat in range(repeats):
                donor = donors[row, repeat]
                turns = np.uint64(goes_right(split, x[donor, feature]) != right)
                # Always written, but kept only if this is its first turn: again, no branch.
                detour = detours[np.uint32(queued)]
                detour.node, detour.donor, detour.group, detour.repeat = other, donor, group, repeat
                queued += int(np.int64(turns & ~(gone >> np.uint64(repeat))))
                gone |= turns << np.uint64(repeat)
            turned[group] = gone
        for output in range(values.shape[1]):
            plain[row, first_output + output] += values[~node, output]
        for index in range(first, queued):
            detour = detours[np.uint32(index)]
            detour.row, detour.home = row, ~node
        if queued >= QUEUED or row == rows[-1]:
            _follow(splits, x, group_of, detours[:queued], pending)
            _add_changes(values, first_output, detours[:queued], changes)
            queued = 0


@kernel
def _follow(splits: Array, x: Array, group_of: Ints, detours: Array, pending: Ints) -> None:
    """Take all detours down together, a level at a time, so that their memory reads overlap."""
    count = 0
    for index in range(len(detours)):
        pending[np.uint32(count)] = index
        count += detours[index].node >= 0
    while count:
        remaining = 0
        for place in range(count):
            index = pending[place]
            detour = detours[index]
            split = splits[np.uint32(detour.node)]
            row, donor, left, right = detour.row, detour.donor, split.left, split.right
            source = donor if group_of[split.feature] == detour.group else row
            node = left + (right - left) * goes_right(split, x[source, split.feature])
            detour.node = node
            pending[np.uint32(remaining)] = index
            remaining += node >= 0
        count = remaining


@kernel
def _add_changes(values: Floats, first_output: int, detours: Array, changes: Floats) -> None:
    for output in range(values.shape[1]):
        target = np.uint32(first_output + output)
        for index in range(len(detours)):
            detour = detours[index]
            change = values[np.uint32(~detour.node), output] - values[detour.home, output]
            changes[detour.row, detour.group, detour.repeat, target] += change
