import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, RobustScaler, StandardScaler, TargetEncoder
from sklearn.utils import estimator_checks

from featdsl import FeatError, FeatTransformer
from tests.helpers import real

NUMBERS = ["bill_length_mm", "bill_depth_mm", "body_mass_g"]
SCRIPT = "impute :numeric with mean; scale * robust; onehot island"


@pytest.fixture(scope="module")
def penguins():
    table = real("palmerpenguins", "penguins").to_pandas()
    return table[[*NUMBERS, "island"]].set_axis(table.index + 1000), table["species"]


def by_hand():
    return make_column_transformer(
        (make_pipeline(SimpleImputer(), RobustScaler()), NUMBERS),
        (OneHotEncoder(sparse_output=False), ["island"]),
        verbose_feature_names_out=False,
    )


@estimator_checks.parametrize_with_checks([FeatTransformer("impute * with mean; scale *")])
def test_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check skips itself
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
        estimator_checks.check_global_output_transform_pandas,
        estimator_checks.check_global_set_output_transform_polars,
    ],
)
def test_the_checks_that_scikit_learn_keeps_for_its_own_transformers(check):
    check("FeatTransformer", FeatTransformer("scale *"))


@pytest.mark.parametrize("container", [lambda x: x, pl.from_pandas])
def test_it_equals_a_column_transformer(penguins, container):
    x, _ = penguins
    ours, theirs = FeatTransformer(SCRIPT), by_hand()
    assert_allclose(ours.fit_transform(container(x[::2])), theirs.fit_transform(x[::2]))
    assert_allclose(ours.transform(container(x[1::2])), theirs.transform(x[1::2]))
    assert list(ours.get_feature_names_out()) == list(theirs.get_feature_names_out())


@pytest.mark.parametrize("container", [np.asarray, lambda x: x.to_numpy().tolist()])
def test_an_array_of_numbers_beside_text(penguins, container):
    x, _ = penguins
    ours = FeatTransformer(SCRIPT.replace("island", "x3"))
    assert_allclose(ours.fit_transform(container(x)), by_hand().fit_transform(x))
    assert list(ours.get_feature_names_out()[2:4]) == ["x2", "x3_Biscoe"]
    assert list(ours.get_feature_names_out(x.columns)[2:4]) == ["body_mass_g", "island_Biscoe"]


def test_a_level_that_looks_like_a_column_keeps_its_name():
    fitted = FeatTransformer("onehot x0").fit([["x1", 1], ["k", 2]])
    assert list(fitted.get_feature_names_out(["a", "b"])) == ["b", "a_k", "a_x1"]


def test_set_output_keeps_types_and_the_index(penguins):
    x, _ = penguins
    frame = FeatTransformer(SCRIPT).set_output(transform="pandas").fit_transform(x)
    assert frame.index.equals(x.index)
    assert frame.dtypes.map(str).tolist() == ["float64"] * 3 + ["uint8"] * 3
    with config_context(transform_output="polars"):
        assert FeatTransformer("keep island").fit(x).transform(x).dtypes == [pl.String]


def test_text_comes_out_as_objects_with_nan_for_missing():
    output = FeatTransformer("scale x maxabs").fit_transform(
        pl.DataFrame({"x": [2, None], "c": [None, "u"]})
    )
    assert repr(output.tolist()) == "[[1.0, nan], [nan, 'u']]"


def test_folds_score_as_with_scikit_learns_own_steps(penguins):
    ours, theirs = (
        cross_val_score(
            make_pipeline(steps, LogisticRegression()), *penguins, scoring="neg_log_loss"
        )
        for steps in (FeatTransformer(SCRIPT), by_hand())
    )
    assert_allclose(ours, theirs, rtol=1e-6)


def test_a_search_over_scripts_in_two_processes(penguins):
    steps = Pipeline([("features", FeatTransformer("")), ("model", LogisticRegression())])
    grid = {"features__script": ["keep island; onehot island", SCRIPT]}
    search = GridSearchCV(steps, grid, cv=2, n_jobs=2, error_score="raise").fit(*penguins)
    assert search.best_params_ == {"features__script": SCRIPT}


def test_inside_a_column_transformer(penguins):
    x, _ = penguins
    both = make_column_transformer(
        (FeatTransformer("onehot island drop_first"), ["island"]), (StandardScaler(), NUMBERS[:1])
    )
    assert list(both.set_output(transform="pandas").fit_transform(x)) == [
        "feattransformer__island_Dream",
        "feattransformer__island_Torgersen",
        "standardscaler__bill_length_mm",
    ]


def test_fit_transform_cross_fits_and_transform_does_not():
    random = np.random.default_rng(0)
    x, y = pd.DataFrame({"c": random.choice([*"abcdefgh"], 200)}), random.integers(0, 2, 200)
    ours = FeatTransformer("encode c with target")
    theirs = TargetEncoder(cv=StratifiedKFold(5, shuffle=True, random_state=0))
    assert_allclose(ours.fit_transform(x, y), theirs.fit_transform(x, y))
    assert_allclose(ours.transform(x), theirs.transform(x))


def test_y_goes_by_position_and_roles_stay_out_of_the_output():
    x = pd.DataFrame({"key": range(8), "noise": [1, 2] * 4, "signal": [0] * 4 + [1] * 4})
    y = pd.Series([*"aaaabbbb"], index=[0, 2, 4, 6, 1, 3, 5, 7])
    fitted = FeatTransformer("target kind; id key; select sbs k=1 model=tree cv=2").fit(x, y)
    assert list(fitted.get_feature_names_out()) == fitted.pipeline_.inputs == ["signal"]
    assert [result.operator for result in fitted.results_] == ["select"]


def test_a_target_inside_x_is_never_a_feature():
    x = pd.DataFrame({"a": [1.0, 2.0], "target": [5.0, 7.0]})
    for y in None, x["target"]:
        assert FeatTransformer("target target").fit(x, y).transform(x).tolist() == [[1], [2]]
    assert FeatTransformer("").fit_transform(x, [0, 1]).tolist() == [[1, 5], [2, 7]]


def test_inverse_transform(penguins):
    x = penguins[0].dropna()
    fitted = FeatTransformer("scale *; ordinal island levels=sorted").fit(x)
    restored = fitted.inverse_transform(fitted.transform(x))
    assert_allclose(restored[:, :3].astype(float), x[NUMBERS])
    assert restored[:, 3].tolist() == x["island"].tolist()
    frame = fitted.inverse_transform(fitted.set_output(transform="pandas").transform(x))
    pd.testing.assert_frame_equal(frame, x, check_dtype=False)


def test_a_long_script_pickles_and_a_clone_starts_afresh(tmp_path):
    (tmp_path / "long.feat").write_text("derive x0 = x0 + 1\n" * 600)
    fitted = FeatTransformer(tmp_path / "long.feat").fit([[1.0]])
    assert pickle.loads(pickle.dumps(fitted)).transform([[2.0]]).tolist() == [[602]]
    with pytest.raises(NotFittedError):
        clone(fitted).transform([[2.0]])


@pytest.mark.parametrize(
    ("statement", "why"),
    [
        ("split", "cannot `split`"),
        ("filter x0 > 1", "`filter` drops rows"),
        ("dropna x0 always", "`dropna` drops rows"),
        ("dedupe x0", "`dedupe` drops rows"),
        ("scale y", "changes the target"),
    ],
)
def test_statements_that_cannot_hold_say_why(statement, why):
    transformer = FeatTransformer("").fit([[1.0]])
    with pytest.raises(FeatError, match=why) as caught:
        transformer.set_params(script=f"target y\n{statement}").fit([[1.0], [2.0]], [0.5, 1.5])
    assert caught.value.span.line == 2
    with pytest.raises(NotFittedError):
        transformer.transform([[1.0]])


def test_a_y_of_the_wrong_shape():
    x, y = [[1.0], [2.0]], [[0, 1], [1, 0]]
    assert FeatTransformer("scale *").fit_transform(x, y).tolist() == [[-1], [1]]
    with pytest.raises(FeatError, match="`y` has 2 columns"):
        FeatTransformer("target y").fit(x, y)
    with pytest.raises(ValueError, match="2 rows, but y has 1"):
        FeatTransformer("").fit(x, [1])
