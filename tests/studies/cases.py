"""A real table for each task, and the plain ways to get from it what a script gets."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import polars as pl
import pytest
from sklearn import datasets, ensemble
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, StratifiedKFold, train_test_split

import featdsl

FOREST = "rf(n_estimators=8)"


@dataclass
class Case:
    table: pl.DataFrame
    task: str

    @property
    def classifies(self):
        return self.task == "classification"

    @property
    def names(self):
        return self.table.columns[:-1]

    @cached_property
    def x(self):
        return self.table[:, :-1].to_numpy()

    @cached_property
    def y(self):
        return self.table["target"].to_numpy()

    @property
    def sides(self):
        """What a bare `split` gives: training and test features, then their targets."""
        return train_test_split(self.x, self.y, random_state=0)

    @property
    def folds(self):
        """What `cv=3` gives."""
        kind = StratifiedKFold if self.classifies else KFold
        return list(kind(3, shuffle=True, random_state=0).split(self.x, self.y))

    @property
    def linear_name(self):
        return "logreg" if self.classifies else "ridge"

    def linear(self):
        return (
            LogisticRegression(tol=1e-10, solver="newton-cholesky") if self.classifies else Ridge()
        )

    def forest(self):
        kind = (
            ensemble.RandomForestClassifier if self.classifies else ensemble.RandomForestRegressor
        )
        return kind(8, random_state=0)

    def run(self, script, **options):
        return featdsl.run(f"target target task={self.task}; {script}", self.table, **options)

    def result(self, script):
        return self.run(script).results[-1]

    def importance(self, script, column="importance"):
        """In the order of the table's columns."""
        values = dict(self.result(script).table.select("feature", column).iter_rows())
        return np.array([values[name] for name in self.names])

    def kept(self, script):
        return [self.names.index(name) for name in self.run(script).train.columns[:-1]]

    def with_gaps(self):
        x = np.where(np.random.default_rng(0).random(self.x.shape) < 0.1, np.nan, self.x)
        table = pl.DataFrame(x, self.names).with_columns(self.table["target"])
        return Case(table, self.task)


@cache
def load(name):
    """Six standardised features, so that the references stay quick."""
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    x, y = x[::2, :6], y[::2]
    table = pl.DataFrame((x - x.mean(axis=0)) / x.std(axis=0), list("abcdef")).with_columns(
        target=y
    )
    return Case(table, "regression" if name == "diabetes" else "classification")


each_task = pytest.mark.parametrize(
    "case",
    [pytest.param(load(name), id=name) for name in ("breast_cancer", "wine", "diabetes")],
)
