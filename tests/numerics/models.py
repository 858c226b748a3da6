"""Small models of every kind that has a path of its own, each with the classes it is tried on."""

from sklearn import ensemble, linear_model, tree
from sklearn.multiclass import OneVsRestClassifier

from featdsl.numerics.fitting import fit
from tests.numerics.tables import folds, table

FEW = {"n_estimators": 7, "random_state": 0}
BINNED = {"max_iter": 5, "min_samples_leaf": 5}

TREES = [
    (tree.DecisionTreeRegressor(random_state=0), None),
    (tree.DecisionTreeClassifier(max_leaf_nodes=9, random_state=0), 2),
    (tree.DecisionTreeClassifier(min_samples_split=999), 3),
    (ensemble.RandomForestRegressor(**FEW), None),
    (ensemble.RandomForestClassifier(**FEW), 2),
    (ensemble.ExtraTreesClassifier(**FEW), 3),
    (ensemble.GradientBoostingRegressor(subsample=0.8, **FEW), None),
    (ensemble.GradientBoostingClassifier(**FEW), 2),
    (ensemble.GradientBoostingClassifier(loss="exponential", **FEW), 2),
    (ensemble.GradientBoostingClassifier(**FEW), 3),
    (ensemble.HistGradientBoostingRegressor(**BINNED), None),
    (ensemble.HistGradientBoostingClassifier(**BINNED), 2),
    (ensemble.HistGradientBoostingClassifier(**BINNED), 3),
]
LINEAR = [
    (linear_model.Lasso(alpha=0.1), None),
    (linear_model.LogisticRegression(), 2),
    (linear_model.LogisticRegression(), 3),
    (OneVsRestClassifier(linear_model.LogisticRegression(solver="liblinear")), 3),
]


def trained(estimator, classes, rows=150):
    """The fitted model and its fold, which has missing values if the model takes them."""
    kind = "missing" if estimator.__sklearn_tags__().input_tags.allow_nan else "dummies"
    x, y = table(kind, classes, rows)
    x[:, 1] = x[:, 1].round(1)  # Values that land on thresholds, where precision matters.
    fold = folds(x, y)[0]
    return fit(estimator, fold.x_fit, fold.y_fit), fold
