import numpy as np
import polars as pl
import pytest
import shap
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import feature_selection as univariate
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import minmax_scale
from sklearn.tree import DecisionTreeRegressor

import featdsl
from featdsl.api import installed
from featdsl.numerics.correlation import PairSums
from featdsl.numerics.permutation import shuffles
from featdsl.plugin import Importance, ImportanceMethod
from tests.helpers import failure, notes, real
from tests.studies.cases import FOREST, each_task, load


def penguins():
    return real("palmerpenguins", "penguins").drop_nulls().rename({"body_mass_g": "target"})


def by_name(run):
    return dict(run.results[-1].table.select("feature", "importance").iter_rows())


@each_task
def test_f_test_and_mutual_information_equal_scikit_learn(case):
    x, _, y, _ = case.sides
    kind = "classif" if case.classifies else "regression"
    expected = getattr(univariate, f"f_{kind}")(x, y)[0]
    assert_allclose(case.importance("split; importance f_test"), expected)
    expected = getattr(univariate, f"mutual_info_{kind}")(x, y, random_state=3)
    assert_allclose(case.importance("split; importance mutual_info seed=3"), expected)


@each_task
def test_correlation_skips_missing_values(case):
    gappy = case.with_gaps()
    expected = []
    for column in gappy.x.T:
        x, y = column[~np.isnan(column)], case.y[~np.isnan(column)]
        if case.classifies:  # each row's class mean, which for two classes is linear in the class
            y = np.array([x[y == each].mean() for each in y])
        expected.append(abs(stats.pearsonr(x, y)[0]))
    assert_allclose(gappy.importance("importance correlation"), expected)


@pytest.mark.parametrize("name", ["breast_cancer", "wine"])
def test_chi2_equals_scikit_learn(name):
    case = load(name)
    expected = univariate.chi2(minmax_scale(case.x), case.y)[0]
    assert_allclose(case.importance("scale * minmax; importance chi2"), expected)


@pytest.mark.parametrize("method", ["correlation", "f_test", "chi2", "mutual_info"])
def test_a_filter_gives_nothing_to_a_column_that_holds_nothing(method):
    y = np.arange(40) % 2
    data = pl.DataFrame({"same": 0.1, "blank": np.full(40, np.nan), "copy": y * 1.0, "target": y})
    values = by_name(featdsl.run(f"importance {method}", data))
    assert (values["same"], values["blank"]) == (0, 0)
    assert 0.5 < values["copy"] < np.inf


def test_sums_of_batches_give_the_correlations_of_the_whole():
    x = load("wine").with_gaps().x * [1, 1e-6, 1, 1, 1, 1] + [1e9, 0, 0, 0, 0, 0]
    x[:30, 0], x[30:60] = np.nan, np.nan_to_num(x[30:60], nan=1.0)
    x[30:60, 0] = 1e9 + np.arange(30)
    first, second, third = (PairSums.of(part, part) for part in np.split(x, [30, 60]))
    expected = pl.DataFrame(x - [1e9, 0, 0, 0, 0, 0]).to_pandas().corr().abs()
    assert_allclose((first + second + third).correlations(), expected, atol=1e-12)


@each_task
def test_what_a_model_carries_equals_scikit_learns(case):
    forest, linear = (model.fit(case.x, case.y) for model in (case.forest(), case.linear()))
    assert_allclose(case.importance(f"importance mdi model={FOREST}"), forest.feature_importances_)
    expected = np.abs(np.atleast_2d(linear.coef_)).sum(axis=0)
    assert_allclose(case.importance(f"importance coef model={case.linear_name}"), expected, 1e-5)


@pytest.mark.parametrize(
    ("name", "call", "model"),
    [
        ("diabetes", "lasso(alpha=5)", Lasso(alpha=5)),
        (
            "breast_cancer",
            "logreg(l1_ratio=1, C=0.05)",
            LogisticRegression(l1_ratio=1, alpha=20, solver="saga", tol=1e-8, max_iter=10_000),
        ),
    ],
)
def test_a_sparse_model_selects_by_itself(name, call, model):
    case = load(name)
    expected = univariate.SelectFromModel(model, threshold=1e-5).fit(case.x, case.y)
    assert case.kept(f"select coef model={call}") == list(expected.get_support(indices=True))
    assert not expected.get_support().all()


@each_task
def test_permutation_on_folds_equals_scikit_learn(case):
    x, y = case.x, case.y
    expected = np.hstack(
        [
            permutation_importance(
                case.forest().fit(x[fit], y[fit]), x[rest], y[rest], n_repeats=2, random_state=0
            ).importances
            for fit, rest in case.folds
        ]
    )
    script = f"importance permutation model={FOREST} repeats=2 cv=3"
    assert_allclose(case.importance(script), expected.mean(axis=1), atol=1e-12)
    assert_allclose(case.importance(script, "std"), expected.std(axis=1), atol=1e-12)


def shuffled(x, column):
    copy = x.copy()
    copy[:, column] = x[shuffles(len(x), 1, 0)[0], column]
    return copy


@each_task
def test_permutation_with_refits_equals_a_plain_loop(case):
    x, x_test, y, y_test = case.sides
    tables = [x, *(shuffled(x, at) for at in range(6))]
    scores = [case.linear().fit(each, y).score(x_test, y_test) for each in tables]
    found = case.importance(
        f"split; importance permutation refit model={case.linear_name} repeats=1"
    )
    assert_allclose(found, scores[0] - np.array(scores[1:]), atol=1e-9)


@each_task
def test_permutation_out_of_bag_equals_the_forests_own_score(case):
    forest = case.forest().set_params(n_estimators=25, oob_score=True).fit(case.x, case.y)
    baseline, expected = forest.oob_score_, []
    if case.classifies:  # as it stands during `fit`, when scikit-learn computes this score
        forest.n_classes_ = [forest.n_classes_]
    for at in range(6):
        y = case.y[:, np.newaxis]
        forest._set_oob_score_and_attributes(shuffled(case.x, at).astype(np.float32), y)
        expected.append(baseline - forest.oob_score_)
    script = "importance permutation oob model=rf(n_estimators=25) repeats=1"
    assert_allclose(case.importance(script), expected, atol=1e-12)
    assert "out-of-bag" in case.result(script).title


@each_task
def test_drop_column_equals_cross_validation(case):
    scores = [
        cross_val_score(case.linear(), np.delete(case.x, at, axis=1), case.y, cv=case.folds).mean()
        for at in [[], *range(6)]
    ]
    found = case.importance(f"importance drop_column model={case.linear_name} cv=3")
    assert_allclose(found, scores[0] - np.array(scores[1:]), atol=1e-9)


@each_task
def test_shap_of_a_forest_equals_the_shap_package_and_adds_up(case):
    case = case.with_gaps()
    x, x_test, y, _ = case.sides
    forest, script = case.forest().fit(x, y), f"split; importance shap model={FOREST}"
    expected = shap.TreeExplainer(forest).shap_values(x_test).reshape(*x_test.shape, -1)
    assert_allclose(case.importance(script), np.abs(expected).mean(axis=(0, 2)), atol=1e-10)
    drawn = case.result(script).details["shap"]
    assert_allclose(drawn["x"], x_test)
    if expected.shape[2] == 3:
        assert_allclose(drawn["values"], np.abs(expected).mean(axis=2), atol=1e-10)
    else:
        predicted = (
            forest.predict_proba(x_test)[:, 1] if case.classifies else forest.predict(x_test)
        )
        assert_allclose(drawn["values"].sum(axis=1) + drawn["expected"], predicted, atol=1e-10)


@each_task
def test_shap_of_a_linear_model_equals_the_shap_package(case):
    x, x_test, y, _ = case.sides
    explainer = shap.LinearExplainer(case.linear().fit(x, y), shap.maskers.Independent(x, len(x)))
    expected = np.abs(explainer.shap_values(x_test)).reshape(*x_test.shape, -1).mean(axis=(0, 2))
    found = case.importance(f"split; importance shap model={case.linear_name}")
    assert_allclose(found, expected, rtol=1e-5)


def test_shap_of_any_other_model_is_named_an_estimate():
    case = load("diabetes")
    result = case.result("split test=0.02; importance shap model=knn")
    assert "sampling estimate from 5 rows" in result.title
    sides, drawn = case.run("split test=0.02"), result.details["shap"]
    model = KNeighborsRegressor().fit(sides.train[:, :-1].to_numpy(), sides.train["target"])
    assert_allclose(drawn["values"].sum(axis=1) + drawn["expected"], model.predict(drawn["x"]))


@pytest.mark.parametrize("model", ["logreg", "tree"])
def test_signed_shap_values_are_those_of_the_positive_class(model):
    data = load("breast_cancer").table
    scripts = [f"target target positive={it}; split; importance shap model={model}" for it in "01"]
    zero, one = (featdsl.run(it, data).results[0].details["shap"]["values"] for it in scripts)
    assert_allclose(zero, -one, atol=1e-12)


@each_task
def test_outage_equals_blanking_a_pipelines_input(case):
    losses = []
    for fit, rest in case.folds:
        model = make_pipeline(
            SimpleImputer().fit(case.x), case.linear().fit(case.x[fit], case.y[fit])
        )
        scores = [
            model.score(np.where(np.arange(6) == at, np.nan, case.x[rest]), case.y[rest])
            for at in range(-1, 6)
        ]
        losses.append(scores[0] - np.array(scores[1:]))
    found = case.importance(f"impute * with mean; importance outage model={case.linear_name} cv=3")
    assert_allclose(found, np.mean(losses, axis=0), atol=1e-9)


def test_outage_reaches_every_feature_made_from_an_input():
    steps = "derive ratio = bill_length_mm / bill_depth_mm; impute :numeric with mean; onehot :text"
    train, test = penguins()[::2], penguins()[1::2]
    run = featdsl.run(f"{steps}; importance outage model=tree", train, test=test)
    model = DecisionTreeRegressor(random_state=0)
    model.fit(run.train.drop("target").to_numpy(), train["target"])

    def score(rows):
        return model.score(run.pipeline.transform(rows).drop("target").to_numpy(), test["target"])

    expected = {
        name: score(test) - score(test.with_columns(test[name].clear(test.height)))
        for name in test.drop("target").columns
    }
    assert by_name(run) == pytest.approx(expected)
    assert len(featdsl.run(f"{steps}; select outage k=2 model=tree", train).pipeline.inputs) == 2


def test_copies_are_named_and_can_be_scored_as_one():
    random = np.random.default_rng(0)
    signal, other = random.normal(size=(2, 300))
    copies = {f"copy{at}": signal + random.normal(0, 0.01, 300) for at in range(6)}
    data = pl.DataFrame({**copies, "other": other, "target": signal + other / 2})
    script = "split; importance permutation model=ridge"
    alone, together = (featdsl.run(script + end, data) for end in ("", " grouped=correlated"))
    assert next(iter(by_name(alone))) == "other"
    assert all(f"`{name}`" in notes(alone) for name in copies)
    assert list(by_name(together)) == [" + ".join(copies), "other"]
    assert "correlated" not in notes(together)


def test_a_group_counts_as_one():
    def values(statement):
        return by_name(featdsl.run(f"split; onehot :text; importance {statement}", penguins()))

    islands = [f"island_{name}" for name in ("Biscoe", "Dream", "Torgersen")]
    for method, combine in ("mdi model=tree", sum), ("f_test", max):
        apart = values(method)
        assert values(f"{method} grouped")["island"] == combine(map(apart.get, islands))
    whole, without = (
        featdsl.run(f"split; {steps}; evaluate model=ridge", penguins())
        .results[0]
        .table["score"][0]
        for steps in ("onehot :text", "drop species; onehot :text")
    )
    assert values("drop_column model=ridge grouped")["species"] == pytest.approx(whole - without)
    assert values("shap model=tree grouped").keys() == {*penguins().columns} - {"target"}


def test_statements_that_share_a_model_share_its_fit(monkeypatch):
    # Fits in other processes could not be counted.
    monkeypatch.setattr("featdsl.numerics.parallel.DISPATCH_SECONDS", float("inf"))
    fits, fit = [], RandomForestClassifier.fit
    monkeypatch.setattr(
        RandomForestClassifier, "fit", lambda *given: fits.append(given) or fit(*given)
    )
    reports = "evaluate; importance mdi; importance permutation; importance shap; importance outage"
    run = load("wine").run(f"split; model {FOREST}; {reports}")
    assert len(fits) == 1
    assert all(FOREST in result.title for result in run.results)
    load("wine").run(f"model {FOREST}; {reports}")
    assert len(fits) == 1 + 6  # on all the rows, and in each of five folds


def test_an_option_that_does_nothing_is_pointed_out():
    assert "makes no use of `metric=`, `cv=`" in notes(
        load("wine").run("importance f_test cv=3 metric=f1_macro")
    )


class Range(ImportanceMethod):
    name = "range"
    needs_target = needs_model = False
    power: float = 1

    def measure(self, study):
        return Importance(np.ptp(study.x, axis=0) ** self.power)


def test_a_plugins_method_serves_importance_and_select():
    registry = installed().plus(Range)
    data = pl.DataFrame({"a": [0, 2], "b": [0, 5], "c": [1, 1]})
    run = featdsl.run("importance range power=2; select range threshold=2", data, registry=registry)
    assert run.results[0].table["importance"].to_list() == [25, 4, 0]
    assert run.train.columns == ["a", "b"]
    error = failure("importance range", data.with_columns(b=np.nan), registry=registry)
    assert "no finite value for `b`" in error.cause
