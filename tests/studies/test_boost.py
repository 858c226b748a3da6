import subprocess
import sys

import lightgbm
import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose

import featdsl
from tests.helpers import failure
from tests.studies.cases import each_task, load

SMALL = "(n_estimators=5, n_jobs=1)"
each_booster = pytest.mark.parametrize("name", ["lightgbm", "xgboost"])


def booster(name, case):
    library, prefix = (lightgbm, "LGBM") if name == "lightgbm" else (xgboost, "XGB")
    kind = getattr(library, prefix + ("Classifier" if case.classifies else "Regressor"))
    x, _, y, _ = case.sides
    quiet = {"verbose": -1} if name == "lightgbm" else {}
    return kind(n_estimators=5, n_jobs=1, random_state=0, **quiet).fit(x, y)


@each_task
def test_split_measures_equal_the_libraries(case):
    light, extreme = booster("lightgbm", case).booster_, booster("xgboost", case).get_booster()
    count, gain = light.feature_importance("split"), light.feature_importance("gain")
    expected = {
        ("lightgbm", "split_count"): count,
        ("lightgbm", "total_gain"): gain,
        ("lightgbm", "mean_gain"): gain / np.maximum(count, 1),
        ("lightgbm", "mdi"): gain / gain.sum(),
    }
    for method in "split_count", "mean_gain", "total_gain", "mean_cover", "total_cover":
        measure = method.removeprefix("mean_").replace("split_count", "weight")
        scores = extreme.get_score(importance_type=measure)
        expected["xgboost", method] = [scores.get(f"f{at}", 0) for at in range(6)]
    for (name, method), values in expected.items():
        assert_allclose(
            case.importance(f"split; importance {method} model={name}{SMALL}"), values, 1e-6
        )


@each_task
@each_booster
def test_shap_equals_the_shap_package_and_adds_up(case, name):
    import shap

    case = case.with_gaps()
    model, x_test = booster(name, case), case.sides[1]
    script = f"split; importance shap model={name}{SMALL}"
    expected = np.reshape(shap.TreeExplainer(model)(x_test).values, (*x_test.shape, -1))
    assert_allclose(case.importance(script), np.abs(expected).mean(axis=(0, 2)), 1e-6)
    if expected.shape[2] == 1:
        drawn = case.result(script).details["shap"]
        raw = model.predict(
            x_test, **{"raw_score" if name == "lightgbm" else "output_margin": True}
        )
        assert_allclose(drawn["values"].sum(axis=1) + drawn["expected"], raw, 1e-5, 1e-5)


@each_task
@each_booster
def test_a_saved_booster_predicts_as_the_library_does(case, name, tmp_path):
    case.run(f"split; model {name}{SMALL}").pipeline.save(tmp_path / "saved.json")
    predicted = featdsl.load(tmp_path / "saved.json").predict(case.table)["prediction"]
    assert_allclose(predicted, booster(name, case).predict(case.x), 1e-6)


@pytest.mark.parametrize(
    ("statement", "cause", "hint"),
    [
        (f"importance mean_cover model=lightgbm{SMALL}", "does not report", "model=xgboost"),
        ("importance total_gain model=rf", "LightGBM or XGBoost", "model=lightgbm"),
        ("evaluate model=lightgbm(num_leafs=3)", "no parameter", "`num_leaves`"),
    ],
)
def test_what_a_library_lacks_is_said(statement, cause, hint):
    error = failure(statement, load("diabetes").table)
    assert cause in error.cause
    assert hint in error.hint


def test_nothing_heavy_loads_until_it_is_used():
    code = (
        "import sys, featdsl, polars;"
        "table = polars.DataFrame({'a': [1., 2, 4], 'b': [1, 0, 1], 'target': [.5, 1, 2]});"
        "featdsl.run('select variance; select uncorrelated; select f_test k=1', table);"
        "print(*{'lightgbm', 'xgboost', 'sklearn', 'scipy', 'numba'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
