"""Past a stated limit there is a quick refusal, and no script ends in a traceback."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import featdsl
from tests.docs.pages import ROOT
from tests.helpers import failure

ONE = pl.DataFrame({"x": [1.0, 2.0]})
CODES = pl.select(pl.int_range(10_001).cast(pl.String).alias("x"))
WIDE = pl.DataFrame(np.random.default_rng(0).normal(size=(30, 40))).rename({"column_0": "target"})
ELEVEN = pl.select(*(pl.int_range(9_100).cast(pl.String).alias(f"c{n}") for n in range(11)))
PAST_THE_LIMIT = {
    "script": ("keep x\n" * 150_000, ONE, "1 MB"),
    "brackets": ("derive y = " + "(" * 101 + "x" + ")" * 101, ONE, "100"),
    "signs": ("derive y = " + "-" * 500 + "x", ONE, "100"),
    "conditions": ("derive y = " + "if x > 1 then 1 else " * 500 + "x", ONE, "100"),
    "powers": ("derive y = x" + " ** x" * 500, ONE, "100"),
    "levels": ("onehot x", CODES, "10,000"),
    "columns": ("onehot *", ELEVEN, "100,000"),
    "subsets": ("select exhaustive k=20 model=linear", WIDE, "1,000,000"),
}


@pytest.mark.parametrize("limit", PAST_THE_LIMIT)
def test_a_refusal_names_the_limit_and_a_way_out(limit):
    script, data, figure = PAST_THE_LIMIT[limit]
    error = failure(script, data)
    assert figure in error.cause
    assert error.hint


def test_a_table_given_as_the_script_is_refused_by_its_size(tmp_path):
    with (tmp_path / "s.feat").open("wb") as file:
        file.write(b"\xff")
        file.truncate(10**9)
    assert "1 MB" in failure(tmp_path / "s.feat", ONE).cause


@pytest.mark.parametrize(
    "formula", ["(" * 100 + "x" + ")" * 100, "abs(" * 100 + "x" + ")" * 100, "x" + " * 1" * 150]
)
def test_nesting_up_to_the_limit_runs(formula):
    assert featdsl.run(f"derive y = {formula}", ONE).train["y"].to_list() == [1, 2]


SCRIPTS = [path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("examples/*.feat"))]
LINES = [line for script in SCRIPTS for line in script.splitlines() if line[:1].isalpha()]
LINES += ['read names=[a, b] types={a: text} missing=[-1, "?"] dates="%d" encoding=utf8 sheet=2']
SLIPS = st.text(max_size=3) | st.sampled_from(
    [*"()[]{}`\"'\\,;:=*#\n\0\ud800", "1e999", "9" * 5000, " if ", " with ", " except ", "null"]
)


@st.composite
def damaged_lines(draw):
    line = draw(st.sampled_from(LINES))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(line)))
        line = line[:at] + draw(SLIPS) + line[at + draw(st.integers(0, 6)) :]
    return line


@settings(max_examples=300)
@given(damaged_lines() | st.text())
def test_any_text_is_a_script_or_has_its_fault_placed(script):
    try:
        featdsl.check(script + "\n")
    except featdsl.FeatError as error:
        assert str(error).startswith("<script>:")
