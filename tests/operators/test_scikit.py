"""The `sklearn` step."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import NMF, SparsePCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import RFE, SelectKBest, chi2
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import Ridge
from sklearn.manifold import Isomap
from sklearn.preprocessing import MinMaxScaler, SplineTransformer

import featdsl
from tests.helpers import failure, notes, train, wine


@pytest.mark.parametrize(
    ("step", "reference"),
    [
        ("NMF(n_components=2, tol=0.1)", NMF(2, tol=0.1, random_state=0)),
        ("RBFSampler(n_components=3) seed=4", RBFSampler(n_components=3, random_state=4)),
        ("MinMaxScaler(feature_range=[-1, 1])", MinMaxScaler((-1, 1))),
        ("LinearDiscriminantAnalysis", LinearDiscriminantAnalysis()),
        ("SplineTransformer(n_knots=3)", SplineTransformer(3)),
        ("SparsePCA(n_components=2, max_iter=5)", SparsePCA(2, max_iter=5, random_state=0)),
        ("Isomap(n_neighbors=30)", Isomap(n_neighbors=30)),
        ("PLSRegression", PLSRegression()),
        ("SelectKBest(score_func=chi2, k=3)", SelectKBest(chi2, k=3)),
        ("RFE(estimator=Ridge(alpha=2))", RFE(Ridge(alpha=2))),
    ],
)
@pytest.mark.filterwarnings("ignore:the saved pipeline holds training rows")
def test_a_saved_step_equals_scikit_learn(step, reference, tmp_path):
    script = f"target target task=classification; sklearn * step={step}"
    featdsl.run(script, wine()).pipeline.save(tmp_path / "saved.json")
    x = wine().drop("target")
    output = featdsl.load(tmp_path / "saved.json").transform(x)
    assert_allclose(output, reference.fit(x, wine()["target"]).transform(x), atol=1e-9)
    assert output.columns == list(reference.get_feature_names_out())


def test_the_iterative_imputer_needs_no_enabling():
    output = train("sklearn * step=IterativeImputer", a=[1, 2, None, 4], b=[2, 4, 6, 8])
    assert_allclose(output["a"], [1, 2, 3, 4], atol=1e-3)


def test_text_goes_in_and_comes_out():
    texts = ["red fox", "red dog", "dog"]
    output = train("sklearn x step=CountVectorizer prefix=has_", x=texts)
    assert output.columns == ["has_dog", "has_fox", "has_red"]
    assert_allclose(output, CountVectorizer().fit_transform(texts).toarray())
    script = "sklearn c, n step=SimpleImputer(strategy=most_frequent)"
    assert train(script, c=["a", None, "a"], n=[None, 2, 2]).rows() == [("a", 2)] * 3


def test_a_row_that_the_step_refuses_spoils_no_other():
    data = pl.DataFrame({"t": range(40), "c": ["a", "b"] * 18 + ["z", "a", None, "b"]})
    run = featdsl.run("time t; split; sklearn c step=OneHotEncoder", data)
    assert run.test["c_a"].to_list()[-4:] == [None, 1, None, 0]
    assert "2 rows have values that `OneHotEncoder` cannot take" in notes(run)


def test_a_step_that_reads_the_target_is_refitted_in_each_fold():
    random = np.random.default_rng(0)
    data = pl.DataFrame(random.normal(size=(100, 200))).with_columns(target=np.arange(100) % 2)
    run = featdsl.run("sklearn * step=SelectKBest(k=10); evaluate model=logreg cv=5", data)
    assert run.results[0].table["score"][0] < 0.62


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("PCAA", "scikit-learn has no `PCAA`"),
        ("os.system", "scikit-learn has no `os.system`"),
        ("PCA(components=2)", "no parameter `components`"),
        ("PCA(n_components=99)", "could not be fitted"),
        ("TSNE", "cannot transform new rows"),
        ("RFE", "needs `estimator=`"),
        ("TargetEncoder", "leak"),
        ("IsotonicRegression", "leak"),
        ("LabelEncoder", "for labels"),
        ("CountVectorizer", "one column of text"),
        ("CountVectorizer(input=filename)", "use files"),
    ],
)
def test_mistakes(step, cause):
    assert cause in failure(f"sklearn * step={step}", wine()).cause
