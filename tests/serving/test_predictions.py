import pickle
import subprocess
import sys
from unittest import mock

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

import featdsl
from featdsl import FeatError
from tests.helpers import command, failure, notes, real

NUMBERS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm"]
KEEP = f"keep {', '.join(NUMBERS)}"
SMALL = pl.DataFrame({"key": [*"pqrstu"], "x": [1.0, 2, 3, 7, 8, 9], "y": [False] * 3 + [True] * 3})


@pytest.fixture(scope="module")
def penguins():
    return real("palmerpenguins", "penguins").drop_nulls(NUMBERS).with_row_index("key")


def reloaded(pipeline, folder):
    pipeline.save(folder / "p.json")
    return featdsl.load(folder / "p.json")


def test_classes_and_probabilities_are_scikit_learns(penguins, tmp_path):
    script = f"target species; id key; model tree; split; {KEEP}; model rf(n_estimators=5) seed=3"
    pipeline = reloaded(featdsl.run(script, penguins).pipeline, tmp_path)
    train, test = train_test_split(penguins, random_state=0)
    forest = RandomForestClassifier(5, random_state=3).fit(train[NUMBERS], train["species"])
    predicted = pipeline.predict(test.select("key", *NUMBERS))
    assert predicted.columns == [
        "key",
        "prediction",
        *(f"probability_{c}" for c in forest.classes_),
    ]
    assert predicted["key"].equals(test["key"])
    assert predicted["prediction"].to_list() == forest.predict(test[NUMBERS]).tolist()
    assert_allclose(predicted[:, 2:], forest.predict_proba(test[NUMBERS]))


def test_a_quantity_comes_back_in_its_own_units(penguins, tmp_path):
    script = f"target body_mass_g; model linear; {KEEP}; transform body_mass_g with log; scale *"
    pipeline = reloaded(featdsl.run(script, penguins).pipeline, tmp_path)
    line = LinearRegression().fit(penguins[NUMBERS], np.log(penguins["body_mass_g"]))
    predicted = pipeline.predict(penguins[NUMBERS])
    assert predicted.columns == ["prediction"]
    assert_allclose(predicted["prediction"], np.exp(line.predict(penguins[NUMBERS])))


@pytest.mark.parametrize("labels", [[False, True], [10, 20], ["no", "yes"], [0.5, 1.5]])
def test_labels_keep_their_type_through_an_encoded_target(labels):
    data = SMALL.with_columns(y=pl.Series(labels).gather([0, 0, 0, 1, 1, 1]))
    pipeline = featdsl.run("target y; id key; ordinal y; model tree", data).pipeline
    assert_frame_equal(pipeline.predict(data)[["prediction"]], data.select(prediction="y"))


@pytest.mark.filterwarnings("ignore:.*training rows")
@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize(
    "model",
    [
        *("ridge", "tree", "knn", "svm", "extratrees(n_estimators=2)"),
        *("gbm(n_estimators=2)", "histgbm(max_iter=2)"),
    ],
)
def test_every_family_predicts_the_same_after_saving(penguins, tmp_path, model, task):
    pipeline = featdsl.run(f"target year task={task}; {KEEP}; model {model}", penguins).pipeline
    expected = pipeline.predict(penguins)
    assert expected["prediction"].is_between(2006, 2010).all()
    assert_frame_equal(reloaded(pipeline, tmp_path).predict(penguins), expected, check_exact=True)


def test_every_kind_of_frame_and_a_pickle():
    pipeline = featdsl.run("target y; id key; filter x < 9 always; model logreg", SMALL).pipeline
    expected = pipeline.predict(SMALL)
    assert expected["prediction"].to_list() == [False, False, False, True, True]
    assert_frame_equal(pipeline.predict(SMALL.lazy()).collect(), expected)
    assert_frame_equal(pickle.loads(pickle.dumps(pipeline)).predict(SMALL), expected)
    assert_frame_equal(pipeline.predict(SMALL.clear()), expected.clear())
    assert pipeline.predict(SMALL.to_pandas()[::-1]).index.tolist() == [4, 3, 2, 1, 0]


def test_an_id_that_is_also_the_group_is_carried_and_a_bare_group_is_not():
    for roles, first in ("id key; group key", "key"), ("group key", "prediction"):
        pipeline = featdsl.run(f"target y; {roles}; model tree", SMALL).pipeline
        assert pipeline.predict(SMALL).columns[0] == first


def test_the_fit_is_shared_with_evaluate(penguins):
    fit = DecisionTreeClassifier.fit
    with mock.patch.object(DecisionTreeClassifier, "fit", autospec=True, side_effect=fit) as fits:
        run = featdsl.run(f"target species; split; {KEEP}; model tree; evaluate", penguins)
    assert fits.call_count == 1
    right = run.pipeline.predict(run.test)["prediction"] == run.test["species"]
    assert right.mean() == pytest.approx(run.results[0].table["score"][0])


def test_a_row_that_the_model_cannot_take_gets_no_prediction(tmp_path):
    featdsl.run("target y; id key; model logreg", SMALL).pipeline.save(tmp_path / "p.json")
    (tmp_path / "new.csv").write_text("key,x\na,1\nb,\nc,9\n")
    done = command("predict", tmp_path / "p.json", tmp_path / "new.csv", "-o", "-")
    assert [line.split(",")[:2] for line in done.out.splitlines()[1:]] == [
        ["a", "false"],
        ["b", ""],
        ["c", "true"],
    ]
    assert "1 row has no prediction, since `logreg` needs `x`" in done.err
    alone = featdsl.load(tmp_path / "p.json").predict(pl.DataFrame({"key": ["b"], "x": [None]}))
    assert alone.row(0) == ("b", None, None, None)


def test_features_that_cannot_feed_a_model_with_no_other_use_are_an_error():
    error = failure("target y\nmodel tree", SMALL)
    assert ("`key`" in error.cause, error.span.line) == (True, 2)
    assert "needs a target" in failure("keep x; model tree", SMALL).cause
    clashing = SMALL.rename({"key": "prediction"})
    assert "`prediction`" in failure("target y; id prediction; model tree", clashing).cause


def test_results_outlive_features_that_cannot_feed_the_model(tmp_path):
    script = "target y; drop key; model tree; evaluate cv=2; derive word = 'a'"
    run = featdsl.run(script, SMALL)
    assert run.results[0].table["score"][0] == 1
    assert "not fitted for `predict`" in notes(run)
    with pytest.raises(FeatError, match=r"(?s)could not be fitted.*`word`"):
        reloaded(run.pipeline, tmp_path).predict(SMALL)


def test_predicting_with_no_model():
    with pytest.raises(FeatError, match="has no model"):
        featdsl.run("target y", SMALL).pipeline.predict(SMALL)


@pytest.mark.parametrize(
    "step",
    [
        *("model knn(n_neighbors=1)", "model svm", "impute x with knn k=1"),
        *("sklearn x step=KNNImputer", "sklearn x step=KernelPCA(n_components=1)"),
        "sklearn x step=Nystroem(n_components=2)",
    ],
)
def test_saving_says_when_the_file_holds_training_rows(penguins, tmp_path, step):
    data = penguins.select("species", x="bill_depth_mm")
    (tmp_path / "s.feat").write_text(f"target species; {step}")
    data.write_csv(tmp_path / "data.csv")
    with pytest.warns(UserWarning, match="holds training rows"):
        featdsl.run(tmp_path / "s.feat", data).pipeline.save(tmp_path / "p.json")
    done = command("run", tmp_path / "s.feat", tmp_path / "data.csv", "--save", tmp_path / "q.json")
    assert "holds training rows" in done.err


def test_loading_and_transforming_leave_the_model_packed(tmp_path, recwarn):
    featdsl.run("sklearn x step=PCA", SMALL).pipeline.save(tmp_path / "p.json")
    featdsl.run("target y; id key; model tree", SMALL).pipeline.save(tmp_path / "p.json")
    assert not [each for each in recwarn if "training rows" in str(each.message)]
    code = (
        "import sys, featdsl, polars as pl; pipeline = featdsl.load('p.json');"
        "row = {'key': 'a', 'x': 1.0}; frame = pl.DataFrame([row]);"
        "pipeline.transform(frame), pipeline.transform_row(row), pipeline.drift(frame);"
        "pipeline.explain(), pipeline.save('q.json'); print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert "polars" in done.stdout.split(), done.stderr
    assert not {"sklearn", "skops", "scipy"} & set(done.stdout.split())
    assert (tmp_path / "q.json").read_bytes() == (tmp_path / "p.json").read_bytes()
