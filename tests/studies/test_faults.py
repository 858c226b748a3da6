import numpy as np
import polars as pl
import pytest

import featdsl
from tests.helpers import failure, notes, real, wine
from tests.studies.cases import load

NUMBERS = "keep :numeric; impute * with mean; scale *"


@pytest.mark.parametrize(
    ("script", "cause", "hint"),
    [
        ("evaluate", "`island` holds text", "`onehot island`"),
        ("importance f_test", "`island` holds text", "`onehot island`"),
        (
            "keep bill_*; select sbs",
            "`logreg` cannot take missing",
            "`impute bill_length_mm, bill_",
        ),
        (f"{NUMBERS}; select sbs k=9", "cannot keep 9 of 5 features", "`k=5`"),
        (f"{NUMBERS}; select rfe k=9", "cannot keep 9 of 5 features", "`k=5`"),
        (f"{NUMBERS}; select f_test k=9", "cannot keep 9 of 5 features", "`k=5`"),
        (f"{NUMBERS}; evaluate cv=100", "`Chinstrap` has 68 training rows", "`cv=68`"),
        (f"{NUMBERS}; importance chi2", "negative values", "`scale * minmax`"),
        (f"{NUMBERS}; importance mdi model=logreg", "`logreg` has none", "`model=rf`"),
        (f"{NUMBERS}; importance coef model=tree", "linear model", "`model=logreg`"),
        (f"{NUMBERS}; select rfe model=knn", "has neither", "`select sbs`"),
        (f"{NUMBERS}; importance permutation oob model=tree", "only a forest", "`model=rf`"),
        (f"{NUMBERS}; importance permutation oob refit", "different methods", "each"),
        (f"time year; {NUMBERS}; importance permutation oob", "ignore `time`", "leave out `oob`"),
        (f"{NUMBERS}; pruning_path model=knn", "single decision tree", "`model=tree`"),
        (f"{NUMBERS}; select f_test threshold=1e9", "no feature reaches", "lower `threshold`"),
        (f"{NUMBERS}; evaluate model=svm metric=neg_log_loss", "probabilities", "probability=true"),
        ("keep year; importance outage model=knn", "an outage of `year`", "`impute * with median`"),
        ("select variance columns=species", "not a feature", "leave it out"),
        ("drop *; importance f_test", "no features", "`drop`"),
        ("filter year < 0; select missing", "no training rows", "`filter`"),
    ],
)
def test_a_fault_names_its_cause_and_its_cure(script, cause, hint):
    error = failure(f"target species; {script}", real("palmerpenguins", "penguins"))
    assert cause in error.cause
    assert hint in error.hint
    assert error.span


def test_fits_that_do_not_converge_are_reported_once():
    run = featdsl.run("select sbs k=12 model=logreg(max_iter=2) cv=2", wine())
    assert notes(run).count("did not converge") == 1


def test_a_class_that_training_lacks_counts_against_the_model():
    train = pl.DataFrame({"x": np.arange(20), "target": ["a"] * 10 + ["b"] * 10})
    test = pl.DataFrame({"x": [0, 19, 19], "target": ["a", "b", "c"]})
    result = featdsl.run("evaluate", train, test=test).results[0]
    assert result.table["score"].item() == pytest.approx(2 / 3)
    actual, _ = result.details["predictions"]()
    assert [result.details["classes"][at] for at in actual] == ["a", "b", "(not in training)"]
    assert "no training row has" in failure("evaluate metric=neg_log_loss", train, test=test).cause


def test_a_class_that_is_just_large_enough_serves_folds_within_folds():
    case = load("wine")
    data = pl.concat([rows.head(5) for rows in case.table.partition_by("target")])
    script = "select sfs k=1 model=logreg; evaluate model=tree(ccp_alpha=auto)"
    assert featdsl.run(script, data).results[-1].table["score"].item() > 0.5
