import numpy as np
import polars as pl
import pytest

import featdsl
from featdsl.api import installed
from featdsl.plugin import Importance, ImportanceMethod
from tests.helpers import notes

ROWS = 5000


@pytest.fixture
def studied():
    """Runs a script that ends in `importance spy`, and gives the rows that its study had."""
    seen = {}

    class Spy(ImportanceMethod):
        name = "spy"

        def measure(self, study):
            seen["fitted"] = study.x[:, 0].astype(int)
            seen["scored"] = [each.x_scored[:, 0].astype(int) for each in study.holdouts]
            return Importance(np.zeros(len(study.features)))

    def run(script, **options):
        row = pl.int_range(ROWS, eager=True)
        classes = pl.Series(np.repeat(["a", "b", "rare"], [3990, 1000, 10]))
        frame = pl.DataFrame({"row": row, "block": row // 50, "target": classes})
        done = featdsl.run(script, frame, registry=installed().plus(Spy), **options)
        return done, seen["fitted"], seen["scored"]

    return run


def test_classes_keep_their_shares_and_a_rare_one_survives(studied):
    run, rows, _ = studied("importance spy sample=500")
    assert np.histogram(rows, [0, 3990, 4990, ROWS])[0].tolist() == [399, 100, 10]
    assert "took a sample of 509 of the 5,000 training rows" in notes(run)
    assert run.train.height == ROWS


def test_the_seed_decides_the_sample(studied):
    first, again, other = (set(studied(f"importance spy sample=99 seed={s}")[1]) for s in (1, 1, 2))
    assert first == again != other


def test_groups_are_taken_whole(studied):
    _, rows, _ = studied("group block; importance spy sample=500")
    assert np.unique(rows // 50, return_counts=True)[1].tolist() == [50] * 10


def test_test_rows_stay_apart_and_later_in_time(studied):
    _, rows, (scored,) = studied("time block; split test=0.2; importance spy sample=300")
    assert rows.min() < 200
    assert 3800 < rows.max() < 4000 <= scored.min()
    assert len(scored) == 300


def test_a_table_of_test_rows_is_sampled_too(studied):
    test = pl.DataFrame({"row": range(4000), "block": 0, "target": "a"})
    _, _, (scored,) = studied("importance spy sample=400", test=test)
    assert len(scored) == pytest.approx(400, abs=60)


def test_a_model_statement_lends_its_sample(studied):
    run, rows, _ = studied("model tree sample=500; importance spy")
    assert len(rows) == 509
    assert "on 509 rows" in notes(run)


def test_a_sample_larger_than_the_table_is_the_table(studied):
    run, rows, _ = studied("importance spy sample=1000000")
    assert len(rows) == ROWS
    assert "sample" not in notes(run)
