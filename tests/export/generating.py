"""Random tables, and random scripts that fit them."""

import random
import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from math import inf, nan

import polars as pl

import featdsl
from tests.export.places import ID, numbered

NAMES = [
    "it's",
    'say "x"',
    "two\nlines",
    "select",
    "価格",
    "a.b",
    "{0}",
    "100%s",
    "back\\",
    "t",
    "?",
]
NAMES += ["step_1", "out", "'); --"]
LEVELS = ["red", "O'Brien", 'a "b"', "new\nline", "", " pad ", "\\", "é", "色", "NULL", "%s", "{}"]

# A word in capitals stands for a column of that kind, or for a formula that gives one.
STATEMENTS = [
    *(f"impute NUMBER with {how}" for how in ("mean indicator", "median by=LEVEL", "constant")),
    "impute LEVEL with mode",
    'impute TEXT with constant value="it\'s"',
    *("dropna NUMBER, TEXT", "dropna NUMBER, TEXT how=all always", "dedupe NUMBER, TEXT"),
    *("filter CONDITION", "filter CONDITION always", "profile"),
    *("onehot LEVEL", "onehot TEXT drop_first keep_source", "ordinal LEVEL levels=sorted"),
    *(f"encode LEVEL with {how}" for how in ("target", "woe", "count")),
    *("pool TEXT min_share=0.1", "pool LEVEL top=2"),
    *(f"scale NUMBER {how}" for how in ("standard", "minmax", "maxabs", "robust")),
    *(f"transform POSITIVE with {how}" for how in ("log", "log1p", "sqrt", "boxcox")),
    *(f"transform NUMBER with {how}" for how in ("yeojohnson", "quantile")),
    *(f"clip NUMBER with {how}" for how in ("quantile low=0.1", "iqr", "value low=-1 high=2.5")),
    *(f"bin NUMBER with {how}" for how in ("quantile k=40", "uniform", "tree k=3")),
    "bin NUMBER edges=[-1, 0, 0.1, 1e15]",
    *(f"expand NUMBER with {how}" for how in ("poly degree=3", "spline", "cyclic period=7")),
    *("interact NUMBER, NUMBER, FLAG", "interact TEXT times=[LEVEL]"),
    *(f"reduce NUMBER, NUMBER, NUMBER with {how} k=2" for how in ("pca", "svd")),
    "datepart DATE",
    'datepart DATE parts=[quarter, week, day_of_year, weekend, hour, second] tz="UTC" keep_source',
    "aggregate NUMBER by=LEVEL",
    "aggregate NUMBER by=[TEXT, LEVEL] stats=[median, min, max, std, sum, count]",
    *("derive NEW = AMOUNT", "derive NUMBER = AMOUNT", "derive NEW = CONDITION"),
    "derive NEW = WORDS",
    *("keep * except NUMBER", "drop TEXT", "rename NUMBER to=NEW"),
    *("cast LEVEL with text", "cast DATE with text", "cast FLAG with number"),
    *(f"cast TEXT with {to} invalid=missing" for to in ("number", "date")),
    "cast LEVEL with bool invalid=missing",
    *("select variance", "select missing max=0.2"),
]
FORMULAS = {
    "AMOUNT": [
        *(f"(AMOUNT {symbol} AMOUNT)" for symbol in ("+", "-", "*", "/", "//", "%")),
        *(f"{name}(AMOUNT)" for name in ("abs", "floor", "round", "sqrt", "log", "log1p", "sin")),
        *(f"{name}(AMOUNT, AMOUNT)" for name in ("min", "max", "coalesce")),
        *("(AMOUNT ** 3)", "round(AMOUNT, 1)", "(-AMOUNT)", "(AMOUNT // 3)", "(AMOUNT * 0.1)"),
        *("(if CONDITION then AMOUNT else AMOUNT)", "length(WORDS)", "days_between(DATE, DATE)"),
    ],
    "CONDITION": [
        *("(AMOUNT < AMOUNT)", "(AMOUNT != 0)", "(WORDS >= WORDS)", "(not is_missing(AMOUNT))"),
        *("(CONDITION and CONDITION)", "(CONDITION or CONDITION)", '(WORDS in ["red", ""])'),
    ],
    "WORDS": [
        *("lower(WORDS)", "trim(WORDS)", 'concat(WORDS, "\'", WORDS)', "text(LEVEL)"),
        *("coalesce(WORDS, WORDS)", "(if CONDITION then WORDS else null)"),
    ],
}
LEAVES = {"AMOUNT": "NUMBER", "CONDITION": "FLAG", "WORDS": "TEXT"}
KINDS = {
    "NUMBER": lambda column: column.dtype.is_numeric(),
    "POSITIVE": lambda column: column.dtype.is_numeric() and not (column <= 0).any(),
    "TEXT": lambda column: column.dtype == pl.String,
    "LEVEL": lambda column: column.dtype in (pl.String, pl.Boolean) or column.dtype.is_integer(),
    "FLAG": lambda column: column.dtype == pl.Boolean,
    "DATE": lambda column: column.dtype.is_temporal(),
}


def table(chance, names, rows, unseen):
    """With `unseen`, it has levels and signs that a table without has not."""

    def size():
        return 10 ** chance.uniform(-6, 15)

    levels = LEVELS if unseen else LEVELS[:-3]
    draws = [
        lambda: chance.choice([size(), -size(), 0.0, 1e15, chance.choice([nan, inf, -inf])]),
        lambda: round(chance.gauss(0, 3), 1),
        lambda: chance.lognormvariate(0, 2) - 2 * unseen * chance.randrange(2),
        lambda: chance.randint(-3 - unseen, 3 + unseen),
        lambda: round(size()) * chance.choice([-1, 1]),
        lambda: chance.choice(levels),
        lambda: chance.choice(["12", " -1.5", "2024-02-29", "yes", f"{chance.randrange(500)}"]),
        lambda: chance.random() < 0.5,
        lambda: date(2020, 1, 1) + timedelta(chance.randint(-20_000, 2000)),
        lambda: datetime(2020, 1, 1) + timedelta(chance.uniform(-20_000, 2000)),
    ]
    columns = {
        name: [None if chance.random() < 0.1 else draw() for _ in range(rows)]
        for name, draw in zip(names, draws, strict=False)
    }
    return numbered(pl.DataFrame(columns))


def _written(template, frame, chance, depth=2):
    """A template with its blanks filled in. It raises IndexError if no column will do."""
    taken = {ID, "target"}
    # A script cannot spell a newline. Outside formulas, a glob reaches such a name.
    if depth < 2 or template.startswith(("derive", "rename")):
        taken |= {name for name in frame.columns if "\n" in name}

    def filled(match):
        if (word := match[0]) == "NEW":
            return f"new{chance.randrange(1000)}"
        if word in FORMULAS:
            form = chance.choice(FORMULAS[word]) if depth else LEAVES[word]
            return _written(form, frame, chance, chance.randrange(depth or 1))
        fitting = [each.name for each in frame if each.name not in taken and KINDS[word](each)]
        taken.add(name := chance.choice(fitting))
        start, newline, _ = name.partition("\n")
        return f"`{start}`{'*' * len(newline)}"

    return re.sub("|".join(["NEW", *FORMULAS, *KINDS]), filled, template)


def case(seed, extra=3):
    """A pipeline, and rows to try it on. Seeds take two statements in turn, and add others."""
    chance = random.Random(seed)
    names = chance.sample(NAMES, len(NAMES))
    training = table(chance, names, 80, unseen=False)
    labelled = training.with_columns(target=pl.Series(chance.choices([0, 1], k=training.height)))
    run = featdsl.run(f"id {ID}; target target", labelled)
    turn = [STATEMENTS[at % len(STATEMENTS)] for at in (2 * seed, 2 * seed + 1)]
    for template in [*turn, *chance.choices(STATEMENTS, k=extra)]:
        with suppress(IndexError, featdsl.FeatError):  # the statement does not fit this table
            statement = _written(template, run.train, chance)
            run = featdsl.run(f"{run.pipeline.fitted.script}\n{statement}", labelled)
    # Training rows are among them, since learned edges and bounds lie exactly on those.
    rows = pl.concat([training.head(40), table(chance, names, 40, unseen=True)])
    return run.pipeline, numbered(rows)
