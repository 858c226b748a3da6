"""Seeded tables, plain and awkward, and their folds."""

import numpy as np
from sklearn.model_selection import KFold

from featdsl.numerics.holdout import Holdout

AWKWARD = ["plain", "duplicate", "constant", "dummies", "wide", "unscaled", "separable"]


def table(kind="plain", classes=None, rows=120, columns=6, seed=0):
    random = np.random.default_rng(seed)
    if kind == "wide":
        rows, columns = 18, 16
    x = random.normal(size=(rows, columns))
    x[:, 1] += 0.7 * x[:, 0]
    if kind == "duplicate":
        x[:, 3] = x[:, 0]
    if kind == "constant":
        x[:, 2] = 0.1
    if kind == "dummies":
        x[:, 2:5] = np.eye(3)[random.integers(3, size=rows)]
    signal = x[:, 0] if kind == "separable" else x @ random.normal(size=columns)
    y = signal + (kind != "separable") * random.normal(size=rows)
    if kind == "unscaled":
        x = (x + 3) * np.geomspace(1e-2, 1e3, columns)
    if kind == "missing":
        x[(y > 1) & (random.random(rows) < 0.7), 0] = np.nan
        x[random.random(x.shape) < 0.1] = np.nan
    if classes:
        y = y.argsort().argsort() * classes // rows
    return x, y


def splits(x, count=3):
    return list(KFold(count, shuffle=True, random_state=0).split(x))


def folds(x, y, count=3):
    return [Holdout(x[fit], y[fit], x[rest], y[rest]) for fit, rest in splits(x, count)]


def singletons(x):
    return [[column] for column in range(x.shape[1])]
