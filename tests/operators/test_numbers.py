"""The operators on numbers, beside their references."""

import numpy as np
import polars as pl
import pytest
from feature_engine.outliers import Winsorizer
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.impute import KNNImputer
from sklearn.preprocessing import (
    KBinsDiscretizer,
    PolynomialFeatures,
    PowerTransformer,
    QuantileTransformer,
    SplineTransformer,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import featdsl
from featdsl.operators import bins
from tests.helpers import failure, notes, real, train, wine

METHODS = ["log", "log1p", "sqrt", "boxcox", "yeojohnson", "quantile"]


def houses(*names):
    return real("modeldata", "ames").select(names or ("Lot_Area", "Gr_Liv_Area", "Sale_Price"))


def measures():
    return wine().drop("target")


def assert_equals(script, reference, data, **tolerance):
    """In training, and on rows that it has not seen."""
    old, new = data[::2], data[1::2]
    run, tolerance = featdsl.run(script, old), {"rtol": 1e-9, "atol": 1e-9} | tolerance
    assert_allclose(run.train, reference.fit_transform(old.to_pandas()), **tolerance)
    assert_allclose(run.pipeline.transform(new), reference.transform(new.to_pandas()), **tolerance)


@pytest.mark.parametrize("method", ["log", "log1p", "sqrt"])
def test_fixed_transforms_equal_numpy_and_may_stand_above_split(method):
    run = featdsl.run(f"transform * with {method}; split", houses())
    assert_allclose(run.pipeline.transform(houses()), getattr(np, method)(houses().to_numpy()))


@pytest.mark.parametrize(
    ("method", "change"),
    [
        ("box-cox", pl.all()),
        ("yeo-johnson", pl.all()),
        ("yeo-johnson", -pl.all()),
        ("yeo-johnson", pl.all() - pl.all().median()),
    ],
)
def test_power_transforms_equal_scikit_learn(method, change):
    script = f"transform * with {method.replace('-', '')}"
    for data in (houses(), measures()):
        assert_equals(script, PowerTransformer(method), data.select(change), atol=1e-5)


def test_yeo_johnson_replays_the_sign_that_training_lacked():
    data, new = houses("Wood_Deck_SF"), pl.DataFrame({"Wood_Deck_SF": [-3.0, -0.1, 0, 5]})
    pipeline = featdsl.run("transform * with yeojohnson", data).pipeline
    expected = PowerTransformer().fit(data.to_numpy()).transform(new.to_numpy())
    assert_allclose(pipeline.transform(new), expected, atol=1e-5)
    assert_allclose(pipeline.inverse_transform(pipeline.transform(new)), new, atol=1e-9)


class InterpolatedQuantiles(QuantileTransformer):
    def fit(self, x, y=None):
        super().fit(x)
        self.quantiles_ = np.percentile(x, self.references_ * 100, axis=0, method="linear")
        return self


def test_the_quantile_transform_is_within_a_rank_of_scikit_learns():
    data = houses("Lot_Area", "Sale_Price")
    ours = featdsl.run("transform * with quantile", data).train
    theirs = QuantileTransformer(subsample=None).fit_transform(data.to_numpy())
    assert_allclose(ours, theirs, atol=1 / 999)


def test_the_quantile_transform_equals_scikit_learn_on_interpolated_quantiles():
    # With 1,464 training rows no inner quantile falls on a whole rank, where its rounding errs.
    data = houses("Lot_Area", "Sale_Price", "Fireplaces", "Wood_Deck_SF")[:2928]
    assert_equals("transform * with quantile", InterpolatedQuantiles(subsample=None), data)


def test_the_quantile_transform_of_a_small_table_gives_mean_ranks():
    values = measures().to_numpy()
    expected = (rankdata(values, axis=0) - 1) / (len(values) - 1)
    expected[values == values.min(axis=0)], expected[values == values.max(axis=0)] = 0, 1
    assert_allclose(featdsl.run("transform * with quantile", measures()).train, expected)


@pytest.mark.parametrize("method", ["boxcox", "yeojohnson", "quantile"])
@pytest.mark.parametrize(
    "values",
    [
        [2003, 1950, 1997, 2000, 2009, 2009, 1980, 1999, 2007, 1991],
        [1e9 + 1, 1e9 + 2, 1e9 + 3, 1e9 + 50],
        [1e15 + 1, 1e15 + 2, 1e15 + 4],
        [17 * 10**17 + 1, 17 * 10**17 + 2, 17 * 10**17 + 50],
        [1e-200, 2e-200, 9e-200],
        [1e200, 2e200, 9e200],
        [10, 10, 10, 9.9],
        [5.0] * 500 + [5.1, 5.2, 900],
        [900.0] * 500 + [5.1, 5.2],
    ],
    ids=range(9),
)
def test_learned_transforms_keep_values_apart_and_invert(method, values):
    for sign in (1,) if method == "boxcox" else (1, -1):
        data = pl.DataFrame({"x": np.sort(np.array(values) * sign)})
        run = featdsl.run(f"transform x with {method}", data)
        assert_array_equal(np.sign(np.diff(run.train["x"])), np.sign(np.diff(data["x"])))
        assert_allclose(run.pipeline.inverse_transform(run.train), data, rtol=1e-9)


@pytest.mark.parametrize("method", ["boxcox", "yeojohnson", "quantile"])
def test_a_constant_column_gives_zeros(method):
    assert train(f"transform x with {method}", x=[0.1] * 3)["x"].to_list() == [0, 0, 0]


@pytest.mark.parametrize("method", METHODS)
def test_chains_invert_on_features_and_on_the_target(method):
    steps = [f"transform COLS with {method}", "scale COLS robust", "transform COLS with yeojohnson"]
    script = "target Sale_Price; " + "; ".join(steps).replace("COLS", "*, Sale_Price")
    run = featdsl.run(script, houses())
    assert_allclose(run.pipeline.inverse_transform(run.train), houses(), rtol=1e-9)


@pytest.mark.parametrize("method", ["boxcox", "yeojohnson"])
def test_a_prediction_beyond_the_curve_inverts_to_the_end_of_the_range(method):
    skewed = pl.DataFrame({"x": 1 / np.linspace(0.01, 1, 50)})
    pipeline = featdsl.run(f"transform x with {method}", skewed).pipeline
    undone = pipeline.inverse_transform(pl.DataFrame({"x": [50.0, None]}))
    assert undone["x"].to_list() == [100, None]


@pytest.mark.parametrize(
    ("method", "bad"), [("log", 0), ("boxcox", 0), ("log1p", -1), ("sqrt", -2)]
)
def test_outside_the_domain_is_an_error_in_training_and_missing_in_replay(method, bad):
    script, data = f"transform height with {method}", pl.DataFrame({"height": [bad, 1, 10]})
    error = failure(script, data)
    assert f"`height` outside the domain of `{method}`: `{bad}`" in error.cause
    assert ("log1p" in error.hint) == (bad == 0)
    pipeline = featdsl.run(script, data[1:]).pipeline
    assert pipeline.transform(data)["height"].is_null().to_list() == [True, False, False]


def test_a_test_row_outside_the_domain_is_counted():
    data = pl.DataFrame({"t": range(8), "x": [1, 2, 3, 4, 5, 6, 7, 0]})
    run = featdsl.run("time t; split; transform x with log", data)
    assert "1 row has a value of `x` with no finite `log`" in notes(run)


@pytest.mark.parametrize("method", ["quantile", "uniform"])
def test_bins_equal_scikit_learn(method):
    reference = KBinsDiscretizer(7, encode="ordinal", strategy=method, quantile_method="linear")
    assert_equals(f"bin * with {method} k=7", reference, houses())


@pytest.mark.parametrize(
    ("target", "tree"),
    [
        ("Sale_Price", DecisionTreeRegressor),
        ("Central_Air", DecisionTreeClassifier),
        ("Bldg_Type", DecisionTreeClassifier),
    ],
)
def test_tree_bins_are_the_leaves_of_a_tree(target, tree):
    data = houses("Lot_Area", target)
    output = featdsl.run(f"target {target}; bin * with tree k=6", data).train
    fitted = tree(max_leaf_nodes=6).fit(data[:, :1].to_numpy(), data[target].to_numpy()).tree_
    edges = np.sort(fitted.threshold[fitted.feature == 0])
    assert_array_equal(output["Lot_Area"], np.searchsorted(edges, data["Lot_Area"]))


def test_tree_bins_of_many_rows_are_cut_at_quantiles(monkeypatch):
    monkeypatch.setattr(bins, "MOST_EXACT", 0)
    monkeypatch.setattr(bins, "_CANDIDATES", 8)
    x = np.arange(129)
    output = train("bin x with tree k=3", x=x, target=(x > 29) * 0.5 + (x > 81))
    assert_array_equal(output["x"], np.digitize(x, [32, 80]))


@pytest.mark.parametrize(
    ("script", "given", "expected"),
    [
        ("bin x edges=[1, 2.5]", [-9, 1, 2.4, 2.5, 99, None], [0, 1, 1, 2, 2, None]),
        ("bin x k=4", [0] * 8 + [1, 2], [0] * 8 + [1, 1]),
        ("bin x k=4", [0] + [1] * 8 + [2], [0] + [1] * 8 + [2]),
        ("bin x k=4", [0] + [1] * 9, [0] + [1] * 9),
        ("bin x", [3, 3, 3], [0, 0, 0]),
        ("bin x with uniform", [3, 3, 3], [0, 0, 0]),
        ("bin x with uniform k=2", [-1.7e308, 1.7e308], [0, 1]),
        ("clip x with value low=0", [-1, 2**60 + 1, None], [0, 2**60 + 1, None]),
        ("clip x with value high=1.5", [-1, 2], [-1, 1.5]),
        ("clip x with iqr", [0, 0, 0, 0, 7], [0, 0, 0, 0, 7]),
    ],
)
def test_values(script, given, expected):
    assert train(script, x=given)["x"].to_list() == expected


@pytest.mark.parametrize(("method", "theirs"), [("quantile", "quantiles"), ("iqr", "iqr")])
def test_clipping_equals_feature_engine(method, theirs):
    reference = Winsorizer(theirs, tail="both", fold=1.5 if method == "iqr" else 0.01)
    assert_equals(f"clip * with {method}", reference, houses().cast(float))


@pytest.mark.parametrize(("degree", "knots"), [(3, 5), (1, 2), (2, 9), (5, 4)])
def test_splines_equal_scikit_learn(degree, knots):
    reference = SplineTransformer(knots, degree)
    data = (
        measures()
        if degree > 1
        else pl.concat([row for row in measures().iter_slices(1) for _ in "ab"])
    )
    assert_equals(f"expand * with spline degree={degree} knots={knots}", reference, data)


def test_powers_and_products_equal_scikit_learn():
    powers = PolynomialFeatures(3, include_bias=False)
    assert_equals("expand * degree=3", powers, houses("Lot_Area"))
    assert_equals("expand * degree=3 keep_source", powers, houses("Lot_Area"))
    products = PolynomialFeatures(interaction_only=True, include_bias=False)
    assert_equals("interact *", products, measures())


def test_the_period_is_the_one_given():
    output = train("expand hour with cyclic period=24", hour=[0, 6, 12, 23])
    assert output.columns == ["hour_sin", "hour_cos"]
    assert_allclose(output, [[0, 1], [1, 0], [0, -1], [-0.2588, 0.9659]], atol=1e-4)


def test_joined_levels_never_merge():
    output = train("interact a times=b", a=["x", "x×y", "x", None], b=["y", "z", "y×z", "y"])
    assert output["a_x_b"].to_list() == ["x×y", "x×y×z×3", "x×y×z×1", None]


def test_check_knows_the_products_of_indicators():
    script = "onehot c; interact c_*; keep c_a_x_c_b"
    assert train(script, c=["a", "b"]).schema == {"c_a_x_c_b": pl.UInt8}


@pytest.mark.parametrize(
    ("options", "reference"),
    [
        ("pca k=4", PCA(4, svd_solver="full")),
        ("pca variance=0.9999", PCA(0.9999, svd_solver="full")),
        ("pca", PCA(0.95, svd_solver="full")),
        ("svd k=3", TruncatedSVD(3, algorithm="arpack", random_state=0)),
    ],
)
def test_components_equal_scikit_learn(options, reference):
    assert_equals(f"reduce * with {options}", reference, measures(), atol=1e-7)


def test_components_survive_an_offset_and_skip_incomplete_rows():
    whole = pl.DataFrame(np.random.default_rng(0).integers(0, 99, (70_000, 2)) * [1, 3], ["a", "b"])
    data = pl.concat(
        [whole + 10**12, pl.DataFrame({"a": [5], "b": [None]})], how="vertical_relaxed"
    )
    output = featdsl.run("reduce * k=2", data).train
    assert_allclose(output[:-1], PCA(svd_solver="full").fit_transform(whole), atol=1e-3)
    assert output.row(-1) == (None, None)


def test_components_survive_an_outlier_in_the_first_row():
    values = np.random.default_rng(0).normal(size=(60_000, 3)) * [1, 2, 3]
    values[0, :2] = 99_999_999
    output = featdsl.run("reduce * k=3", pl.DataFrame(values)).train
    assert_allclose(output, PCA(svd_solver="full").fit_transform(values), atol=1e-3)


def test_all_of_the_variance_takes_no_component_of_rounding_noise():
    a, b = np.random.default_rng(0).normal(size=(2, 50))
    assert train("reduce * variance=1", a=a, b=b, c=a + b, d=a - b).columns == ["pca_1", "pca_2"]


def test_nearest_neighbours_equal_scikit_learn():
    values, random = measures().to_numpy(), np.random.default_rng(0)
    values = values + random.normal(0, 1e-3, values.shape)  # scikit-learn leaves ties to chance
    values[random.random(values.shape) < 0.2] = np.nan
    values[:2] = np.nan
    data = pl.DataFrame(values, measures().columns)
    assert_equals("impute * with knn k=4", KNNImputer(n_neighbors=4), data)


def test_many_rows_need_a_sample_of_neighbours():
    a = np.arange(200_001.0)
    data = pl.DataFrame({"a": a, "b": np.where(a % 9999 == 7, np.nan, a)})
    assert "`sample=N`" in failure("impute * with knn", data).hint
    output = featdsl.run("impute * with knn sample=2000", data).train
    assert 5 < (output["b"] - a).abs().max() < 1000


def test_a_tie_among_neighbours_goes_to_the_earlier_row():
    output = train("impute * with knn k=1", a=[0.1, 0.1, 0.1, 0.7], b=[None, 5, 9, 2])
    assert output["b"].to_list() == [5, 5, 9, 2]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("transform Lot_Area with boxcox; split", "leak"),
        ("bin Lot_Area edges=[2, 1]", "increasing"),
        ("bin Lot_Area with uniform edges=[1]", "no option `edges`"),
        ("clip Lot_Area low=5 high=95", "between 0 and 1"),
        ("clip Lot_Area with value", "needs a bound"),
        ("target Sale_Price; clip Sale_Price", "may not change the target"),
        ("expand Lot_Area with cyclic", "needs `period=`"),
        ("interact Lot_Area", "two different columns"),
        ("target Sale_Price; interact Lot_Area, Sale_Price", "leak"),
        ("target Sale_Price; reduce Lot_Area, Sale_Price", "leak"),
        ("reduce * k=4", "3 columns cannot give"),
        ("impute * with knn by=Lot_Area", "by itself"),
        ("impute * with mean k=3", "no option `k`"),
    ],
)
def test_mistakes(script, cause):
    assert cause in failure(script, houses()).cause
