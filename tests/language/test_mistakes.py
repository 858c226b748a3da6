"""What a newcomer gets wrong, and what the command line says about it."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import featdsl
from tests.helpers import command

DATA = pl.DataFrame(
    {"age": [1, 2, 3, 4], "price": [1.5, 2, 3, 4], "color": [*"rgbr"], "target": [0, 1, 0, 1]},
    strict=False,
)

# The script, the text that the caret starts at, and a part of the cause and of the hint.
MISTAKES = [
    ("imptue age", "imptue", "no operator", "`impute`"),
    ("scale agee", "agee", "no column `agee`", "`age`"),
    ("scale age robost", "robost", "no method", "`robust`"),
    ("scale age price", "price", "no method", "commas"),
    ("scale", "scale", "needs columns", "`*`"),
    ("scale color", "color", "needs numbers", "onehot color"),
    ("scale :numerc", ":numerc", "no type", "`:numeric`"),
    ("scale size_*", "size_*", "no feature matches", "columns are"),
    ("scale [age, price]", "[", "cannot stand here", "no brackets"),
    ("onehot color dropfirst", "dropfirst", "no option", "`drop_first`"),
    ("onehot color; scale color", "color\0", "line 1 removed it", "above"),
    ("split tset=0.2", "tset", "no option", "`test`"),
    ("split test=20", "20", "cannot be", "below 1"),
    ("split test=20%", "%", "cannot stand here", "fraction"),
    ("split test=0.2, seed=1", ",", "cannot stand here", "spaces"),
    ("scale age; split", "scale", "leak", "below `split`"),
    ("derive r = (age + 1", "(", "never closed", "`)`"),
    ("ordinal color levels=[r, g", "[", "never closed", "`]`"),
    ('filter color == "r', '"', "never closed", "same line"),
    ("filter color = 'r'", "=", "cannot stand here", "`==`"),
    ("filter color == red", "red", "no column", "quotes"),
    ("filter age > 1 && price < 2", "&&", "cannot stand here", "`and`"),
    ("filter 1 < age < 3", "< 3", "cannot stand here", "chain"),
    ("filter age", "filter", "condition", "compare"),
    ("filter age == null", "age", "always missing", "is_missing"),
    ("filter color == “r”", "“", "bare name", "straight quotes"),
    ("r = age / price", "=", "cannot stand here", "derive"),
    ("derive r = age + color", "age", "needs numbers", "concat"),
    ("derive r = lg(age)", "lg", "no function", "`log`"),
    ("derive r = log(age, 2)", "log", "takes 1 argument", "commas"),
    ("derive r = age - mean(age)", "mean", "no function", "one row"),
    ("derive r = 1 if age > 1 else 0", ">", "cannot stand here", "then A else B"),
    ("derive r = age price", "price", "formula ends before", "operator is missing"),
    ("filter age is null", "is", "cannot stand here", "is_missing"),
    ("filter age>1 AND price > 1", "> 1", "cannot stand here", "lower case"),
    ("filter age => 1", "=>", "cannot stand here", "`>=`"),
    ("filter age between 1 and 2", "1", "cannot stand here", "<= HIGH"),
    ('filter "color" == "r"', '"color"', "text here", "write color"),
    ("ordinal color levels=sortd", "sortd", "cannot be", "`sorted`"),
    ("ordinal color levels=[r g b]", "g b", "cannot stand here", "commas"),
    ("impute color with constant value=N/A", "/", "cannot stand here", "quotes"),
    ("scale age as={col}_z", "}", "cannot stand here", "quotes"),
    ("scale * robust except age", "except", "cannot stand here", "follows the columns"),
    ("split 0.2", "0.2", "no option", "NAME=0.2"),
    ("// tidy up", "/", "cannot stand here", "`#`"),
    ("derive r = if age > 1 then 2", "\0", "ends too soon", "else"),
    ("derive r = target * 2", "derive", "leak", "known before"),
    ("impute target with mode", "impute", "cannot be undone", "dropna"),
    ("rename age to=price", "rename", "already a column", "drop price"),
    ("cast age", "cast", "needs a method", "`number`"),
    ("target tagret", "target", "no column", "`target`"),
    ("evaluate model=logreg", "evaluate", "`color` holds text", "onehot color"),
    ("drop color; evaluate model=logrek", "logrek", "no model", "`logreg`"),
    ("drop color; evaluate model=rf(depth=2)", "rf(", "no parameter", "`max_depth`"),
    ("drop color; evaluate metric=acuracy", "evaluate", "no metric", "`accuracy`"),
    ("drop color; select mdi", "select", "`k=` or `threshold=`", "k=10"),
    ("drop color; select sbs on=test", "select", "never sees", "on=folds"),
]


@pytest.fixture
def files(tmp_path):
    DATA.write_parquet(tmp_path / "data.parquet")
    return tmp_path / "script.feat", tmp_path / "data.parquet"


@pytest.mark.parametrize(("script", "at", "cause", "hint"), MISTAKES)
@pytest.mark.parametrize("verb", ["run", "check"])
def test_a_mistake_gets_position_cause_and_hint(files, verb, script, at, cause, hint):
    files[0].write_text(script, encoding="utf-8")
    result = command(verb, *files)
    column = f"{script}\0".index(at)
    headline, source, carets, advice = result.err.splitlines()
    assert result.code == 1
    assert f"script.feat:1:{column + 1}: " in headline
    assert cause in headline
    assert (source.strip(), carets.index("^")) == (script, column + 4)
    assert hint in advice


def test_check_reports_each_mistake_once(files):
    lines = [
        "onehot colour",
        "derive r = (age",
        "scale r, pirce",
        "scale age robost",
        "keep r, age",
    ]
    files[0].write_text("\n".join(lines))
    reported = [line for line in command("check", *files).err.splitlines() if "error:" in line]
    assert [line.split(":")[2] for line in reported] == ["1", "2", "3", "4"]


def test_check_knows_families_of_columns():
    featdsl.check("onehot color; derive r = color_r and age > 1; drop color_g*", DATA)
    with pytest.raises(featdsl.FeatError, match="needs text"):
        featdsl.check("onehot color; derive r = lower(color_r)", DATA)


PIECES = [*" \n;,()[]{}=*:`\"'#<-+/", " except ", " with ", " in ", "1", "0.5", "if ", " then "]
PIECES += ["age", "color", "target ", "derive ", "filter ", "scale ", "onehot ", "ordinal ", "id "]
PIECES += ["split ", "cast ", "impute ", "levels=", "by=", "null", "log(", " else ", "é", "keep "]


@settings(max_examples=600)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_ends_in_a_result_or_a_feat_error(script):
    try:
        assert featdsl.run(script + "\n", DATA).train.height <= DATA.height
    except featdsl.FeatError as error:
        assert error.cause in str(error)
