import numpy as np
import polars as pl
import pytest
from mlxtend.feature_selection import ExhaustiveFeatureSelector, SequentialFeatureSelector
from numpy.testing import assert_allclose
from sklearn.feature_selection import RFE, RFECV, SelectKBest, VarianceThreshold, f_classif
from sklearn.model_selection import cross_val_score

import featdsl
from tests.helpers import notes, real, wine
from tests.studies.cases import FOREST, each_task, load


def metric_of(case):
    """One without ties, which mlxtend breaks by rounding."""
    return "neg_log_loss" if case.classifies else "r2"


def options(case):
    return f"model={case.linear_name} metric={metric_of(case)} cv=3"


def curve(case, script):
    rows = case.result(script).table.iter_rows()
    return {k: ([case.names.index(name) for name in names], score) for k, score, names in rows}


@each_task
@pytest.mark.parametrize(("method", "k"), [("sbs", 2), ("sfs", 4)])
@pytest.mark.parametrize("floating", ["", "floating"])
def test_a_sequential_search_equals_mlxtend(case, method, k, floating):
    theirs = SequentialFeatureSelector(
        case.linear(), k, method == "sfs", bool(floating), scoring=metric_of(case), cv=case.folds
    ).fit(case.x, case.y)
    script = f"select {method} {floating} k={k} {options(case)}"
    assert curve(case, script) == {
        size: (list(best["feature_idx"]), pytest.approx(best["avg_score"], abs=1e-6))
        for size, best in theirs.subsets_.items()
    }
    assert case.kept(script) == list(theirs.k_feature_idx_)


@each_task
def test_an_exhaustive_search_equals_mlxtend(case):
    theirs = ExhaustiveFeatureSelector(
        case.linear(), 2, 2, print_progress=False, scoring=metric_of(case), cv=case.folds
    ).fit(case.x, case.y)
    assert curve(case, f"select exhaustive k=2 {options(case)}") == {
        2: (list(theirs.best_idx_), pytest.approx(theirs.best_score_, abs=1e-6))
    }


@each_task
def test_elimination_equals_scikit_learn(case):
    theirs = RFECV(case.linear(), scoring=metric_of(case), cv=case.folds).fit(case.x, case.y)
    scores = case.result(f"select rfe {options(case)}").table["score"]
    assert_allclose(scores[::-1], theirs.cv_results_["mean_test_score"], atol=1e-6)
    support = RFE(case.forest(), n_features_to_select=3).fit(case.x, case.y).support_
    assert case.kept(f"select rfe k=3 model={FOREST} cv=2") == list(np.flatnonzero(support))


@each_task
def test_auto_keeps_the_smallest_subset_within_one_standard_error(case):
    script = f"select sbs {options(case)}"
    scores = {
        k: cross_val_score(
            case.linear(), case.x[:, kept], case.y, scoring=metric_of(case), cv=case.folds
        )
        for k, (kept, _) in curve(case, script).items()
    }
    best = max(scores.values(), key=np.mean)
    enough = best.mean() - best.std(ddof=1) / np.sqrt(3)
    result = case.result(script)
    assert list(scores) == [6, 5, 4, 3, 2, 1]
    assert (
        len(case.kept(script))
        == result.table["k"][result.details["chosen"]]
        == min(k for k in scores if scores[k].mean() >= enough)
    )
    assert_allclose(result.details["std"], [each.std() for each in scores.values()], atol=1e-6)


def test_a_ranking_keeps_what_scikit_learn_keeps():
    case = load("wine")
    x, _, y, _ = case.sides
    expected = SelectKBest(f_classif, k=3).fit(x, y).get_support(indices=True)
    assert case.kept("split; select f_test k=3") == list(expected)


@pytest.mark.parametrize(
    "method",
    ["sbs k=1", "sfs k=1", "exhaustive k=1", "rfe k=1 model=ridge", "f_test k=1", "uncorrelated"],
)
def test_a_tie_keeps_the_earlier_column(method):
    data = load("diabetes").table.select("c", "target", copy="c", again="c")
    assert featdsl.run(f"select {method}", data).train.columns == ["c", "target"]


@pytest.mark.parametrize("method", ["sbs", "sfs", "exhaustive", "rfe", "permutation", "f_test"])
def test_a_group_is_kept_or_dropped_whole(method):
    data = real("palmerpenguins", "penguins").drop_nulls().select("island", "species", "year")
    data = data.with_columns(target=(pl.col("species") == "Gentoo") * 9.5 + pl.col("year") % 2)
    run = featdsl.run(f"onehot :text; select {method} k=1 grouped", data)
    assert run.train.columns == ["target", "species_Adelie", "species_Chinstrap", "species_Gentoo"]


def test_selection_on_noise_scores_at_chance():
    random = np.random.default_rng(0)
    data = pl.DataFrame(random.normal(size=(100, 500))).with_columns(target=np.arange(100) % 2)
    run = featdsl.run("select f_test k=10; evaluate cv=5; importance drop_column", data)
    _, honest, below = run.results
    assert honest.table["score"].item() == pytest.approx(0.5, abs=0.1)
    assert "optimistic" in below.title
    assert "optimistic" not in honest.title
    assert featdsl.run("evaluate", run.train).results[0].table["score"].item() > 0.7


def test_variance_equals_scikit_learn():
    support = VarianceThreshold(0.5).fit(wine().drop("target").to_pandas()).get_feature_names_out()
    assert featdsl.run("select variance min=0.5", wine()).train.columns == [*support, "target"]


def test_cleaners_take_any_column_and_need_no_target():
    data = pl.DataFrame(
        {
            "noise": [0.1, 0.1, 0.1],
            "word": ["a", "a", None],
            "words": ["a", "b", "c"],
            "blank": pl.Series([None] * 3, dtype=pl.Float64),
            "tiny": [1e-200, np.nan, 2e-200],
            "flag": [True, False, True],
        }
    )

    def kept(method):
        return featdsl.run(f"select {method}", data).train.columns

    assert kept("variance") == ["words", "tiny", "flag"]
    assert kept("variance columns=[noise, words]") == data.columns[1:]
    assert kept("missing") == ["noise", "words", "flag"]
    assert kept("missing max=0.5") == [name for name in data.columns if name != "blank"]
    assert kept("uncorrelated")[:4] == data.columns[:4]


def test_uncorrelated_equals_a_plain_loop():
    data = real("modeldata", "credit_data").select(pl.selectors.numeric())
    correlations, expected = data.to_pandas().corr().abs(), []
    for name in data.columns:
        if not (correlations.loc[name, expected] > 0.3).any():
            expected.append(name)
    run = featdsl.run("select uncorrelated max=0.3", data)
    assert run.train.columns == expected != data.columns
    assert "`Amount` with `Time`" in notes(run)
