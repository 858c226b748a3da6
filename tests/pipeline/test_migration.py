"""Pipelines that featdsl 0.1.0 saved with older libraries, beside the tables that it computed.

scikit-learn's has a forest, boosted trees, a spline, a logistic regression and a removed class.
"""

from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import featdsl

HERE = Path(__file__).parent
each_sample = pytest.mark.parametrize("name", ["scikit-learn-1.9", "xgboost-3.2"])


def assert_computes_the_same(pipeline, name):
    computed = pl.read_csv(HERE / f"{name}.csv")
    rows = computed.select("a", "b", "c", "d")
    found = pipeline.transform(rows).hstack(pipeline.predict(rows))
    assert_frame_equal(found, computed, rel_tol=1e-12, abs_tol=1e-15)


@pytest.mark.filterwarnings("error")
@each_sample
def test_older_estimators_compute_what_they_did(name):
    assert_computes_the_same(featdsl.load(HERE / f"{name}.json"), name)


@each_sample
def test_older_estimators_survive_saving_again(name, tmp_path):
    featdsl.load(HERE / f"{name}.json").save(tmp_path / "again.json")
    assert_computes_the_same(featdsl.load(tmp_path / "again.json"), name)
