import numpy as np
import polars as pl
import pytest
from mlxtend.feature_selection import SequentialFeatureSelector
from sklearn import model_selection as folds
from sklearn.compose import TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import featdsl
from tests.helpers import failure, notes, real, wine

STRATIFIED = folds.StratifiedKFold(5, shuffle=True, random_state=0)
SHUFFLED = folds.KFold(5, shuffle=True, random_state=0)


def score(script, data, **options):
    return featdsl.run(script, data, **options).results[-1].table["score"].item()


def ozone():
    return real("datasets", "airquality").drop_nulls("Ozone").rename({"Ozone": "target"})


def test_the_headline_script_keeps_what_mlxtend_keeps():
    names = {"bill_length_mm": "A", "body_mass_g": "C", "island": "color", "species": "target"}
    data = real("palmerpenguins", "penguins").rename(names).select(*names.values(), "year")
    steps = "impute A,C with mean; onehot color drop_first; scale * robust"
    x = featdsl.run(steps, data).train.drop("target").to_pandas()
    model = LogisticRegression(tol=1e-8, solver="newton-cholesky")
    theirs = SequentialFeatureSelector(model, 3, forward=False, cv=STRATIFIED).fit(
        x, data["target"].to_numpy()
    )
    ours = featdsl.run(f"{steps}; select sbs k=3 model=logreg", data)
    assert ours.train.drop("target").columns == list(theirs.k_feature_names_)
    assert ours.results[0].table["score"][-1] == pytest.approx(theirs.k_score_)


def test_evaluate_refits_every_step_in_each_fold():
    x, y = ozone().drop("target").to_numpy(), ozone()["target"].to_numpy()
    model = make_pipeline(SimpleImputer(), StandardScaler(), KNeighborsRegressor())
    expected = folds.cross_val_score(model, x, y, cv=SHUFFLED)
    row = featdsl.run("impute *; scale *; evaluate model=knn", ozone()).results[0].table.row(0)
    assert row[:3] == ("r2", pytest.approx(expected.mean()), pytest.approx(expected.std()))


def test_folds_below_a_split_follow_its_order():
    x, _, y, _ = folds.train_test_split(
        wine().drop("target").to_numpy(), wine()["target"].to_numpy(), random_state=0
    )
    expected = folds.cross_val_score(KNeighborsClassifier(), x, y, cv=STRATIFIED).mean()
    assert score(
        "target target task=classification; split; evaluate model=knn cv=5", wine()
    ) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("role", "splitter"),
    [
        ("group", folds.GroupKFold(5, shuffle=True, random_state=0)),
        ("time", folds.TimeSeriesSplit(5)),
    ],
)
def test_roles_govern_the_folds(role, splitter):
    data = ozone().select("Wind", "Temp", "target").with_row_index("key")
    data = data.with_columns(pl.col("key") // 9) if role == "group" else data
    groups = data["key"].to_numpy() if role == "group" else None
    expected = folds.cross_val_score(
        Ridge(), data[:, 1:3].to_numpy(), data["target"].to_numpy(), groups=groups, cv=splitter
    )
    assert score(f"{role} key; evaluate model=ridge", data) == pytest.approx(expected.mean())


def test_scores_are_in_the_targets_own_units():
    data = ozone().select("Wind", "Temp", "target")
    model = TransformedTargetRegressor(Ridge(), transformer=StandardScaler())
    metric = "neg_mean_absolute_error"
    expected = folds.cross_val_score(
        model, data[:, :2].to_numpy(), data["target"].to_numpy(), cv=SHUFFLED, scoring=metric
    )
    assert score(f"scale target; evaluate model=ridge metric={metric}", data) == pytest.approx(
        expected.mean()
    )


def test_folds_of_a_sorted_table_are_shuffled():
    script = "target price; keep :numeric; evaluate model=ridge"
    assert score(script, real("ggplot2", "diamonds")) == pytest.approx(0.86, abs=0.01)


def test_a_test_table_scores_as_the_same_rows_in_a_split():
    sides, steps = (
        featdsl.run("split", wine()),
        "scale *; evaluate model=logreg metric=neg_log_loss",
    )
    assert score(steps, sides.train, test=sides.test) == pytest.approx(
        score(f"split; {steps}", wine())
    )


def test_rows_without_a_target_are_left_out_and_counted():
    data = real("datasets", "airquality").select("Wind", target="Ozone")
    assert score("evaluate", data) == score("evaluate", data.drop_nulls())
    assert "left out 37 training rows" in notes(featdsl.run("evaluate", data))


@pytest.mark.parametrize(
    "model", ["logreg", "ridge", "tree", "rf", "extratrees", "gbm", "histgbm", "knn", "svm"]
)
def test_every_classifier_learns_wine(model):
    assert score(f"split stratify; scale *; model {model}; evaluate", wine()) > 0.85


@pytest.mark.parametrize(
    "model",
    [
        "linear",
        "ridge",
        "lasso",
        "tree(max_depth=2)",
        "rf",
        "extratrees",
        "gbm",
        "histgbm",
        "knn",
        "svm(C=30)",
    ],
)
def test_every_regressor_beats_the_baseline(model):
    script = f"split; impute *; scale *; evaluate model={model}"
    row = featdsl.run(script, ozone()).results[0].table.row(0, named=True)
    assert row["score"] > row["baseline"] + 0.1


def test_recall_asks_which_text_label_is_positive():
    data = pl.DataFrame({"x": np.zeros(20), "target": ["no"] * 15 + ["yes"] * 5})
    assert "positive=" in failure("evaluate metric=recall", data).hint
    recalls = [
        score(f"target target positive={it}; evaluate metric=recall", data) for it in ("no", "yes")
    ]
    assert recalls == [1, 0]


def test_predictions_for_the_report_are_in_the_targets_own_units():
    result = featdsl.run("split; keep Wind; scale target; evaluate", ozone()).results[0]
    actual, predicted = result.details["predictions"]()
    assert r2_score(actual, predicted) == pytest.approx(result.table["score"].item())
    assert sorted(actual) == sorted(featdsl.run("split", ozone()).test["target"])
