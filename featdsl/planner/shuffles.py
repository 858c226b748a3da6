"""The rows that scikit-learn's splitters pick, without the second that it takes to import them."""

import math

import numpy as np

from featdsl.numerics.arrays import Ints

_FEW_CLASSES = 10  # to look for each of so many is quicker than a sort


def count_test_rows(count: int, share: float) -> int:
    return math.ceil(share * count)


def shuffled_split(count: int, share: float, seed: int) -> tuple[Ints, Ints]:
    """Training and test places, as `train_test_split` gives them."""
    test, train = np.split(
        np.random.RandomState(seed).permutation(count), [count_test_rows(count, share)]
    )
    return train, test


def stratified_split(classes: Ints, share: float, seed: int) -> tuple[Ints, Ints]:
    """The same with `stratify=`, for class codes from 0."""
    random, sizes = np.random.RandomState(seed), np.bincount(classes)
    in_train = _apportion(sizes, len(classes) - count_test_rows(len(classes), share), random)
    left = len(classes) - int(in_train.sum())
    _apportion(sizes - in_train, left, random)  # for the draws it uses up
    parts = [
        np.split(each[random.permutation(len(each))], [cut])
        for each, cut in zip(_members(classes), in_train, strict=True)
    ]
    train, test = (np.concatenate(side) for side in zip(*parts, strict=True))
    return random.permutation(train), random.permutation(test)


def _apportion(sizes: Ints, total: int, random: np.random.RandomState) -> Ints:
    """Whole shares of `total`, by largest remainder, with ties drawn by lot."""
    exact = sizes / sizes.sum() * total
    shares: Ints = np.floor(exact).astype(np.intp)
    remainders = exact - shares
    for remainder in np.unique(remainders)[::-1]:
        if (left := total - int(shares.sum())) <= 0:
            break
        tied = np.flatnonzero(remainders == remainder)
        shares[random.choice(tied, min(len(tied), left), replace=False)] += 1
    return shares


def shuffled_folds(count: int, folds: int, seed: int) -> Ints:
    """The fold of each place, as `KFold(shuffle=True)` deals them."""
    dealt = np.empty(count, np.min_scalar_type(-folds))
    dealt[np.random.RandomState(seed).permutation(count)] = _in_turn(0, count, folds)
    return dealt


def stratified_folds(classes: Ints, folds: int, seed: int) -> Ints:
    """The same for `StratifiedKFold`, which takes classes in order of appearance."""
    random, start = np.random.RandomState(seed), 0
    dealt = np.empty(len(classes), np.min_scalar_type(-folds))
    for places in sorted(filter(len, _members(classes)), key=lambda each: each[0]):
        random.shuffle(own := _in_turn(start, len(places), folds))
        dealt[places] = own
        start += len(places)
    return dealt


def _in_turn(start: int, count: int, folds: int) -> Ints:
    """The folds, sorted, that so many places get when they are dealt in turn from `start`."""
    each = np.arange(folds)
    return np.repeat(each, count // folds + ((each - start) % folds < count % folds))


def _members(classes: Ints) -> list[Ints]:
    if (count := int(classes.max()) + 1) <= _FEW_CLASSES:
        return [np.flatnonzero(classes == each) for each in range(count)]
    narrow = classes.astype(np.min_scalar_type(classes.max()))  # small integers sort by radix
    return np.split(np.argsort(narrow, kind="stable"), np.bincount(classes).cumsum()[:-1])
