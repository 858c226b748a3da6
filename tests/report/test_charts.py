"""`result.plot()`, whose figures are the report's charts."""

import io
import warnings

import matplotlib
import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from sklearn.metrics import confusion_matrix
from sklearn.tree import DecisionTreeClassifier

from featdsl import FeatError, Result
from featdsl.report.findings import Finding, standings
from featdsl.report.trees import top_of
from tests.report.runs import odd_names_run, wine_run

SCORES = {"metric": ["r2"], "score": [0.75], "std": [None], "baseline": [-0.25], "on": ["test"]}


def result(kind, details=None, **columns):
    return Result(1, "plugin", pl.DataFrame(columns, strict=False), "", kind, details or {})


def of_kind(kind):
    return [each for each in wine_run().results if each.kind == kind][-1]


def labels(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def test_a_table_alone_gives_sorted_bars_with_error_bars():
    table = {"feature": [*"abcd"], "importance": [1.0, -2.0, None, 3.0], "std": [0.5, 0, None, 1]}
    figure = result("importance", **table).plot()
    assert isinstance(figure, Figure)
    (axes,) = figure.axes
    assert labels(axes) == [*"dabc"]
    assert [bar.get_width() for bar in axes.patches] == [3, 1, -2, 0]
    reaches = [segment[:, 0].tolist() for segment in axes.collections[0].get_segments()]
    assert reaches[:2] == [[2, 4], [0.5, 1.5]]


def test_the_curve_marks_the_chosen_subset():
    search = of_kind("curve")
    curve, _, point = search.plot().axes[0].lines
    assert curve.get_xydata().tolist() == search.table.sort("k")["k", "score"].to_numpy().tolist()
    assert point.get_xydata().tolist() == [[3, search.table.filter(k=3)["score"].item()]]


def test_the_pruning_path_has_every_score_and_the_impurity():
    path = of_kind("pruning")
    upper, lower = path.plot().axes
    drawn = {line.get_label(): line.get_ydata().tolist() for line in upper.lines[:3]}
    names = {"train": "train_score", "folds": "cv_score", "test": "test_score"}
    assert drawn == {label: path.table[name].to_list() for label, name in names.items()}
    assert lower.lines[0].get_ydata().tolist() == path.table["impurity"].to_list()


@pytest.mark.parametrize("classes", [3, 14])
def test_the_confusion_matrix_is_scikit_learns(classes):
    random = np.random.default_rng(0)
    actual = np.repeat(np.arange(classes), 5 + np.arange(classes))
    predicted = random.integers(classes, size=len(actual))
    details = {"predictions": lambda: (actual, predicted), "classes": [*range(classes)]}
    (axes,) = result("scores", details, **SCORES).plot().axes
    largest = [*range(classes)][-10:]
    assert labels(axes) == [*map(str, largest)]
    expected = confusion_matrix(actual, predicted, labels=largest)
    assert [int(text.get_text()) for text in axes.texts] == expected.ravel().tolist()
    assert ("10 largest of 14" in axes.get_xlabel()) == (classes == 14)


def test_predicted_against_actual():
    details = {"predictions": lambda: ([1, 2], [1.5, 9]), "classes": []}
    (axes,) = result("scores", details, **SCORES).plot().axes
    assert axes.collections[0].get_offsets().tolist() == [[1, 1.5], [2, 9]]
    assert axes.get_xlim() == axes.get_ylim()


def test_scores_without_predictions_are_bars():
    (axes,) = result("scores", **SCORES).plot().axes
    assert [bar.get_width() for bar in axes.patches] == [0.75, -0.25]


def test_the_shap_summary_colours_each_point_by_its_own_value():
    values = np.array([[0.1, -2], [0.2, 3], [0.0, 1]])
    shap = {"features": ["a", "b"], "values": values, "x": [[5, 10], [5, 30], [np.nan, 20]]}
    table = {"feature": ["b", "a"], "importance": [2.0, 0.1]}
    (axes,) = result("importance", {"shap": shap}, **table).plot("shap").axes
    assert labels(axes) == ["b", "a"]
    points = axes.collections[0]
    assert points.get_offsets()[:, 0].tolist() == [-2, 3, 1, 0.1, 0.2, 0]
    assert points.get_offsets()[:, 1].round().tolist() == [0, 0, 0, 1, 1, 1]
    keys = {line.get_label(): list(line.get_color()) for line in axes.lines[1:]}
    colors = points.get_facecolors().tolist()
    assert [colors[at] for at in (0, 1, 5)] == [
        keys["low value"],
        keys["high value"],
        keys["no value"],
    ]


def test_methods_side_by_side():
    first = result("importance", feature=[*"abc"], importance=[4.0, 2.0, 2.0])
    second = result("importance", feature=[*"ba"], importance=[-1.0, -3.0])
    found = standings([Finding(first, "x"), Finding(second, "y")])
    assert {name: [x and (x.rank, x.share) for x in row] for name, row in found.items()} == {
        "a": [(1, 1), (2, 0)],
        "b": [(2, 0.5), (1, 0)],
        "c": [(2, 0.5), None],
    }


def test_the_tree_reads_as_rules():
    tree = DecisionTreeClassifier().fit([[1], [2], [5], [6], [7]], [0, 0, 2, 2, 2])
    left, right = top_of(tree, ["x"], ["no", "unseen", "yes"]).children
    assert (left.feature, left.rule, left.rows, left.prediction) == ("x", "≤ 3.5", 2, "no")
    assert (right.rule, right.rows, right.prediction, right.share) == ("> 3.5", 3, "yes", 1)


@pytest.mark.parametrize(
    "plain",
    [
        result("importance", feature=["a"], importance=[float("nan")], std=[None]),
        result("curve", k=[1], score=[None], features=[["a"]]),
        result(
            "pruning",
            **{name: [0] for name in ("alpha", "impurity", "leaves")},
            **{f"{rows}_score": [None] for rows in ("train", "cv", "test")},
        ),
        result("scores", **SCORES),
    ],
    ids=lambda each: each.kind,
)
def test_the_least_that_a_plugin_may_give_is_drawn(plain):
    assert plain._repr_html_().count('<svg class="chart"') == 1


@pytest.mark.parametrize("kind", ["table", "unheard of", "importance"])
def test_any_other_result_is_a_table(kind):
    plain = result(kind, word=["<i>"], count=[1234])
    assert "&lt;i&gt;" in plain._repr_html_()
    assert "1,234" in plain._repr_html_()
    with pytest.raises(FeatError, match="has no chart"):
        plain.plot()


def test_a_slip_in_a_charts_name():
    with pytest.raises(FeatError, match="did you mean `shap`"):
        of_kind("importance").plot("shapp")


def test_the_users_own_settings_neither_matter_nor_change():
    plain = of_kind("curve").plot().svg()
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        before = dict(matplotlib.rcParams)
        assert of_kind("curve").plot().svg() == plain
        assert dict(matplotlib.rcParams) == before


@pytest.mark.skipif(
    "Noto Sans CJK JP" not in fontManager.get_font_names(),
    reason="needs a Japanese and Korean font: apt-get install fonts-noto-cjk",
)
def test_a_saved_figure_has_every_glyph():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for each in odd_names_run().results:
            each.plot().savefig(io.BytesIO(), format="png")
    assert [str(each.message) for each in caught] == []
