"""The runs that the report's tests look at, each fitted once."""

from functools import cache

import numpy as np
import polars as pl

import featdsl
from tests.helpers import wine

MARKUP = '<img src=x onerror="alert(1)">'
DOLLARS = r"$\frac{a$ & </svg>"
JAPANESE, KOREAN = "価格", "가격"
LEVEL = "<script>x()</script>"


@cache
def wine_run():
    script = """
        # Which measurements tell the cultivar? The second sentence is no title.
        split test=0.3 seed=0 stratify
        scale * standard
        importance mdi model=rf(n_estimators=10)
        importance shap model=rf(n_estimators=10)
        pruning_path
        select sbs k=3 model=logreg
        evaluate model=logreg
    """
    return featdsl.run(script, wine())


@cache
def odd_names_run():
    """Markup and other writing systems in names, levels, classes and the script."""
    random = np.random.default_rng(0)
    columns = {name: random.normal(size=120) for name in (MARKUP, DOLLARS, JAPANESE, KOREAN)}
    table = pl.DataFrame(columns).with_columns(
        kind=pl.Series([LEVEL, "plain", None] * 40),
        target=pl.Series(np.where(columns[MARKUP] + columns[KOREAN] > 0, "<b>yes", "いいえ")),
    )
    script = """# </title><script>x()</script>
        onehot kind
        scale *
        model tree(max_depth=3)
        importance mdi
        importance shap
        pruning_path
        select sbs k=6
        evaluate
        profile
    """
    return featdsl.run(script, table)


@cache
def wide_run():
    random = np.random.default_rng(0)
    values = random.normal(size=(80, 500))
    target = 3 * values[:, 321] + random.normal(size=80)
    values[random.random(values.shape) < np.linspace(0, 0.2, 500)] = np.nan
    table = pl.DataFrame(values, [f"sensor_{at}_with_a_very_long_name" for at in range(500)])
    script = "impute * with median; model tree(max_depth=4); importance mdi; evaluate; profile"
    return featdsl.run(script, table.with_columns(target=target))
