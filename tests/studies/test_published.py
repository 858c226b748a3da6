"""Figures that tutorials print for scikit-learn's wine table."""

import pytest

import featdsl
from tests.helpers import wine

HEAD = "target target task=classification; split test=0.3 seed=42; scale * standard"
LIBLINEAR = "model=logreg(solver=liblinear) seed=42"


def run(statements):
    return featdsl.run(f"{HEAD}; {statements}", wine())


def test_three_features_lose_little():
    done = run(f"evaluate {LIBLINEAR}; select sbs k=3 on=train {LIBLINEAR}; evaluate {LIBLINEAR}")
    assert done.train.columns == ["alcohol", "ash", "hue", "target"]
    scores = [done.results[at].table["score"].item() for at in (0, 2)]
    assert scores == pytest.approx([0.981481, 0.925926], abs=1e-6)


def test_the_forests_ranking():
    done = run(
        "model rf seed=42; importance mdi; importance permutation repeats=30 seed=42;"
        "select mdi threshold=0.1"
    )
    impurity, shuffled = (result.table for result in done.results[:2])
    assert [(name, round(value, 3)) for name, value, _ in impurity.rows()] == [
        ("color_intensity", 0.180),
        ("flavanoids", 0.166),
        ("alcohol", 0.142),
        ("proline", 0.126),
        ("od280/od315_of_diluted_wines", 0.096),
        ("hue", 0.086),
        ("total_phenols", 0.060),
        ("magnesium", 0.035),
        ("alcalinity_of_ash", 0.033),
        ("proanthocyanins", 0.030),
        ("malic_acid", 0.029),
        ("ash", 0.012),
        ("nonflavanoid_phenols", 0.005),
    ]
    assert {name: round(value, 6) for name, value, _ in shuffled.rows() if value} == {
        "flavanoids": 0.085802,
        "color_intensity": 0.069753,
        "proline": 0.057407,
        "alcohol": 0.055556,
        "magnesium": 0.011111,
    }
    assert shuffled["std"][0] == pytest.approx(0.024606, abs=1e-6)
    assert done.train.columns == ["alcohol", "flavanoids", "color_intensity", "proline", "target"]
