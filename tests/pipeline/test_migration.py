"""featdsl 0.1.0 saved this pipeline with scikit-learn 1.9 and SciPy 1.17, and computed this table.

It holds a forest, boosted trees, a spline, a logistic regression and a class since removed.
"""

from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import featdsl

SAVED = Path(__file__).with_name("scikit-learn-1.9.json")
COMPUTED = pl.read_csv(SAVED.with_suffix(".csv"))


def assert_computes_the_same(pipeline):
    rows = COMPUTED.select("a", "b", "c", "d")
    found = pipeline.transform(rows).hstack(pipeline.predict(rows))
    assert_frame_equal(found, COMPUTED, rel_tol=1e-12, abs_tol=1e-15)


@pytest.mark.filterwarnings("error")
def test_older_estimators_compute_what_they_did():
    assert_computes_the_same(featdsl.load(SAVED))


def test_older_estimators_survive_saving_again(tmp_path):
    featdsl.load(SAVED).save(tmp_path / "again.json")
    assert_computes_the_same(featdsl.load(tmp_path / "again.json"))
