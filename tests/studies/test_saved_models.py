"""Parameters that put further types inside a fitted model, which loading must then trust."""

import pytest
from numpy.testing import assert_array_equal

import featdsl
from tests.studies.cases import Case, load


@pytest.mark.parametrize(
    "model",
    [
        "logreg(solver=liblinear)",
        "tree(ccp_alpha=auto)",
        "svm(probability=true)",
        "histgbm(max_iter=2, categorical_features=[0])",
        "tree(splitter=random, categorical_features=[0])",
        "extratrees(n_estimators=2, categorical_features=[0])",
        "histgbm(max_iter=2, early_stopping=true, scoring=accuracy)",
        *(f"knn(metric={it})" for it in ("canberra", "braycurtis", "hamming", "chebyshev")),
    ],
)
@pytest.mark.filterwarnings("ignore:the saved pipeline holds training rows")
def test_a_model_predicts_the_same_after_saving(model, tmp_path):
    table = load("wine").table
    case = Case(table.with_columns(a=table["a"] > 0), "classification")
    pipeline = case.run(f"model {model}").pipeline
    pipeline.save(tmp_path / "saved.json")
    loaded = featdsl.load(tmp_path / "saved.json")
    assert_array_equal(loaded.predict(case.table), pipeline.predict(case.table))


def test_a_deprecated_value_means_what_replaces_it():
    case = load("diabetes")
    old, new = (
        case.run(f"model tree(max_depth=3, criterion={it})").pipeline.predict(case.table)
        for it in ("friedman_mse", "squared_error")
    )
    assert_array_equal(old, new)
