"""Scripts that between them use every kind of statistic, and tables to run them on."""

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

from tests.scaling.parts import cut, table

SCRIPTS = [
    "split; impute x with median; scale x, n robust; encode kind with target; onehot color",
    "split stratify; impute x with mean by=color indicator; scale x standard; ordinal color "
    "levels=sorted; encode kind with woe",
    "dedupe n; filter x > -1; split test=0.4 seed=3; dropna color; clip x; bin n k=4; pool kind",
    "group kind; split; encode color with target cv=3; "
    "aggregate x by=color stats=[min, max, median, std]",
    "time n; split; encode color with target; transform x with quantile",
    "impute x with mean; transform x with yeojohnson; reduce x, n with pca k=2; profile",
    "vectorize kind with tfidf tokens=char; expand n with spline; bin x with tree k=3",
    "split; impute x, n with knn; onehot color, kind; select variance; evaluate model=tree cv=3",
    "keep x, n; impute x with median; model ridge sample=150; importance permutation",
]


def rows(seed, height=400):
    kinds = np.random.default_rng(seed).choice(list("abcdefghijkl"), height)
    return table(seed, height).with_columns(kind=pl.Series(kinds))


def saved(frame, cuts, folder, row_group_size=None):
    folder.mkdir()
    for at, part in enumerate(cut(frame, cuts)):
        part.write_parquet(folder / f"{at:02}.parquet", row_group_size=row_group_size)
    return folder


def assert_alike(left, right):
    assert_frame_equal(left, right, rel_tol=1e-9, abs_tol=1e-9)


def assert_same_run(left, right):
    assert_alike(left.train, right.train)
    if right.test is not None:
        assert_alike(left.test, right.test)
    for ours, theirs in zip(left.results, right.results, strict=True):
        assert_alike(ours.table, theirs.table)
    assert [step.notes for step in left.steps] == [step.notes for step in right.steps]
