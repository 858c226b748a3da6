"""`encode`, `pool` and `aggregate`, beside their references."""

import math

import numpy as np
import polars as pl
import pytest
from feature_engine.encoding import RareLabelEncoder, WoEEncoder
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction import FeatureHasher
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.preprocessing import TargetEncoder

import featdsl
from featdsl.operators import medians
from tests.helpers import failure, notes, real, train

KEYS = ["Neighborhood", "Mas_Vnr_Type", "Year_Built"]  # text, text with gaps, many numbers
feature_engine_looks_for_dates = pytest.mark.filterwarnings("ignore:Could not infer format")


def houses(*names):
    return real("modeldata", "ames").select(names)


def churn():
    return real("modeldata", "mlc_churn").select("state", "area_code", "churn")


@pytest.mark.parametrize("smooth", ["auto", 0, 20])
@pytest.mark.parametrize(
    ("target", "kind"),
    [("Sale_Price", "continuous"), ("Central_Air", "binary"), ("Bldg_Type", "multiclass")],
)
def test_target_encoding_equals_scikit_learn(target, kind, smooth):
    data = houses(*KEYS, target)
    old, new = data[:2000], data[2000:]
    run = featdsl.run(f"target {target}; encode *, Year_Built with target smooth={smooth}", old)
    folds = (KFold if kind == "continuous" else StratifiedKFold)(5, shuffle=True, random_state=0)
    reference = TargetEncoder(target_type=kind, smooth=smooth, cv=folds)
    expected = reference.fit_transform(old[KEYS].to_pandas(), old[target].to_numpy())
    assert run.train.drop(target).columns == list(reference.get_feature_names_out())
    assert_allclose(run.train.drop(target), expected, rtol=1e-9, atol=1e-12)
    replayed = run.pipeline.transform(new.drop(target))
    assert_allclose(replayed, reference.transform(new[KEYS].to_pandas()), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("method", ["target", "woe"])
@pytest.mark.parametrize("roles", ["", "time t", "group g"])
def test_an_id_encoded_by_a_random_target_tells_nothing(method, roles):
    row, y = np.arange(4000), np.random.default_rng(0).integers(0, 2, 4000)
    output = train(f"{roles}\nencode key with {method}", key=row, t=row, g=row // 9, target=y)
    assert abs(roc_auc_score(y, output["key"]) - 0.5) < 0.03


def test_a_group_is_never_encoded_from_its_own_rows():
    group = np.arange(400) // 4
    y = np.random.default_rng(0).normal(size=100)[group]
    output = train("group g; encode key with target", key=group, g=group, target=y)
    assert output["key"].n_unique() == 5  # each fold's prior


def test_under_time_a_row_is_encoded_from_earlier_rows():
    data = pl.DataFrame(
        {
            "key": ["a", "b", "a", "a", "b", "a", "c", "a"],
            "t": [3, 2, 1, 2, 4, 2, 4, 5],
            "target": [7.5, 2.0, 1.0, 3.0, 9.0, None, 4.0, 8.5],
        }
    )
    run = featdsl.run("time t; encode key with target smooth=0", data)
    assert_allclose(run.train["key"], [2, 1, 5, 1, 2, 1, 13.5 / 4, 11.5 / 3])
    assert_allclose(run.pipeline.transform(data[:2])["key"], [5, 5.5])


def test_under_time_each_row_equals_a_fit_on_the_rows_before_it():
    data = houses("Neighborhood", "Year_Built", "Sale_Price")
    output = featdsl.run("target Sale_Price; time Year_Built; encode * with target", data).train
    for year in (1900, 1960, 2005):
        past, now = data.filter(pl.col("Year_Built") < year), data["Year_Built"] == year
        fitted = TargetEncoder(target_type="continuous").fit(past[:, :1].to_numpy(), past[:, 2])
        expected = fitted.transform(data.filter(now)[:, :1].to_numpy())
        assert_allclose(output.filter(now)[:, :1], expected, rtol=1e-9)


def test_rows_without_a_target_teach_nothing_and_are_encoded_as_in_replay():
    data = houses("Neighborhood", "Sale_Price")
    gaps = data.with_columns(data["Sale_Price"].clone().scatter(range(0, 2930, 3), None))
    script = "target Sale_Price; encode * with target"
    run, without = featdsl.run(script, gaps), featdsl.run(script, gaps.drop_nulls())
    assert_allclose(run.train.drop_nulls(), without.train)
    assert_allclose(run.train[::3, 0], without.pipeline.transform(data)[::3, 0])


@feature_engine_looks_for_dates
def test_weight_of_evidence_equals_feature_engine():
    data = churn()
    run = featdsl.run("target churn positive=yes; encode * with woe smooth=0", data)
    x = data.drop("churn").to_pandas()
    expected = WoEEncoder().fit_transform(x, (data["churn"] == "yes").to_pandas().astype(int))
    assert_allclose(run.pipeline.transform(data.drop("churn")), expected)


def test_target_encoding_follows_other_steps_that_learn():
    data = houses("Lot_Area", "Neighborhood", "Sale_Price")
    script = "target Sale_Price; split; {} encode Neighborhood with target"
    alone = featdsl.run(script.format(""), data).train
    after = featdsl.run(script.format("scale *; " * 5), data).train
    assert_array_equal(after["Neighborhood"], alone["Neighborhood"])


def test_check_sees_past_target_encoding():
    script = 'target Bldg_Type; encode Street with target as="rate"; scale rate_Duplex, '
    data = houses("Street", "Bldg_Type", "Lot_Area")
    featdsl.check(script + "Lot_Area", data)
    with pytest.raises(featdsl.FeatError, match="`Lot_Arae`"):
        featdsl.check(script + "Lot_Arae", data)


def test_an_empty_cell_has_a_finite_weight_of_evidence():
    run = featdsl.run("encode c with woe", pl.DataFrame({"c": [*"aabb"], "target": [1, 1, 0, 1]}))
    assert run.train["c"].is_finite().sum() == 4
    expected = [math.log((2.5 / 4) / (0.5 / 2)), math.log((1.5 / 4) / (1.5 / 2)), 0, 0]
    assert_allclose(
        run.pipeline.transform(pl.DataFrame({"c": ["a", "b", "z", None]}))["c"], expected
    )


def test_counts_and_unseen_levels():
    data = pl.DataFrame({"c": ["a", None, "a", "b", None, None]})
    new = pl.DataFrame({"c": ["a", None, "z"]})
    pipeline = featdsl.run("encode c with count", data).pipeline
    assert pipeline.transform(new)["c"].to_list() == [2, 3, 0]
    with pytest.raises(featdsl.FeatError, match="unseen level of `c`: `z`"):
        featdsl.run("encode c with count unseen=error", data).pipeline.transform(new)


def test_hashing_equals_scikit_learn():
    titles = [*real("modeldata", "tate_text")["title"].drop_nulls(), "", "é", "価格", "a\0b"]
    output = train("encode c with hash k=37; split test=0.0001", c=titles)
    assert output.columns == [f"c_hash_{at}" for at in range(37)]
    hasher = FeatureHasher(37, input_type="string", alternate_sign=False)
    expected = hasher.transform([[title] for title in titles]).toarray()
    assert_array_equal(train("encode c with hash k=37", c=[*titles, None]), [*expected, [0] * 37])


@feature_engine_looks_for_dates
@pytest.mark.parametrize(
    ("options", "settings"),
    [("", {"tol": 0.01}), ("min_share=0.04 top=6", {"tol": 0.04, "max_n_categories": 6})],
)
def test_pooling_equals_feature_engine(options, settings):
    data = houses("Neighborhood", "MS_SubClass")
    reference = RareLabelEncoder(n_categories=1, replace_with="other", **settings)
    expected = reference.fit_transform(data.to_pandas())
    assert_array_equal(featdsl.run(f"pool * {options}", data).train, expected)


def test_pooling_breaks_ties_by_level_and_passes_missing_on():
    pipeline = featdsl.run("pool c top=1", pl.DataFrame({"c": [9, 10, 10, 9, None, 3]})).pipeline
    output = pipeline.transform(pl.DataFrame({"c": [9, 10, 77, None]}))
    assert output["c"].to_list() == ["9", "other", "other", None]


@pytest.mark.parametrize("keys", [["Neighborhood"], ["Mas_Vnr_Type", "Year_Sold", "Street"]])
def test_aggregates_equal_pandas(keys):
    data, stats = houses("Lot_Area", *keys), ["mean", "median", "min", "max", "std", "sum", "count"]
    script = f"aggregate Lot_Area by=[{', '.join(keys)}] stats=[{', '.join(stats)}]"
    output, groups = featdsl.run(script, data).train, data.to_pandas().groupby(keys, dropna=False)
    for stat in stats:
        expected = groups["Lot_Area"].transform(stat, **({"ddof": 0} if stat == "std" else {}))
        assert_allclose(output[f"Lot_Area_{stat}_by_{'_'.join(keys)}"], expected, rtol=1e-12)


@pytest.mark.parametrize("cells", [1, 2**19])
def test_the_medians_of_many_rows_are_found_without_gathering_them(cells, monkeypatch):
    monkeypatch.setattr(medians, "MOST_GATHERED", 0)
    monkeypatch.setattr(medians, "_CELLS", cells)
    random = np.random.default_rng(0)
    groups = [
        *(random.lognormal(0, 3, size) - 1 for size in (1, 2, 3, 500, 501)),
        random.integers(0, 3, 100) * 1.0,
        1e15 + random.integers(0, 99, 100),
        np.array([-1.7e308, 1, 2, 1.7e308]),
        np.array([0, 5e-324, 1e-323]),
    ]
    x, g = np.concatenate(groups), np.repeat(range(len(groups)), [*map(len, groups)])
    output = train("aggregate x by=g stats=median", x=[*x, None], g=[*g, None])
    expected = np.array([np.median(each) for each in groups])
    assert_array_equal(output["x_median_by_g"], [*expected[g], np.median(x)])


def test_an_unseen_or_empty_group_gets_the_overall_statistic():
    data = pl.DataFrame({"x": [1, 2, 6, None], "y": 1, "g": [*"aabc"]})
    script = "aggregate x, y by=g stats=[mean, median, min, max, std, sum, count]; keep x_*"
    output = featdsl.run(script, data).pipeline.transform(pl.DataFrame({"g": ["c", "z", None]}))
    assert_allclose(output, [[3, 2, 1, 6, np.std([1, 2, 6]), 0, 0]] * 3)


def test_an_unseen_key_is_told_once():
    data = pl.DataFrame({"x": range(8), "y": range(8), "g": [*"abcdefgh"]})
    assert notes(featdsl.run("split; aggregate x, y by=g", data)).count("unseen level") == 1


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("encode state with woe", "which class of `churn` is positive"),
        ("encode state", "needs a method"),
        ("encode state with count smooth=2", "`count` has no option `smooth`"),
        ("encode state with target; split", "leak"),
        ("encode churn with count", "may not change the target"),
        ("group state; encode state with count", "overwrite `state`, which is the group"),
        ("derive n = length(state) * 8e307; aggregate n by=state", "too large to add up"),
        ("ordinal churn; aggregate churn by=state", "leak"),
        ("derive n = length(state); aggregate n by=churn", "leak"),
        ("derive n = length(state); aggregate n by=state stats=[meen]", "no statistic `meen`"),
    ],
)
def test_mistakes(script, cause):
    assert cause in failure(f"target churn; {script}", churn()).cause


@pytest.mark.parametrize("dropping", ["dropna y; split", "split; filter y < 90"])
def test_dropping_rows_by_their_target_is_no_leak(dropping):
    frame = pl.DataFrame({"x": list("abc") * 20, "y": [None, *map(float, range(59))]})
    run = featdsl.run(f"target y; {dropping}; encode x with target smooth=0", frame)
    means = dict(run.train.join(frame, on="y").group_by("x_right").agg(pl.mean("y")).rows())
    replayed = run.pipeline.transform(pl.DataFrame({"x": list(means)}))
    assert replayed["x"].to_list() == pytest.approx(list(means.values()))
