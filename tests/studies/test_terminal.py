import io

import polars as pl
import pytest
from rich.console import Console

import featdsl
from featdsl.cli.tables import first_rows, result_table
from tests.helpers import wine
from tests.studies.cases import load


def printed(result, encoding="utf-8", width=90):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    console = Console(file=stream, width=width)
    result_table(result, console).show(console)
    return stream.buffer.getvalue().decode(encoding).splitlines()


def test_bars_are_as_long_as_the_importance():
    result = load("wine").result("importance f_test")
    shares = result.table["importance"] / result.table["importance"][0]
    for encoding, block in ("utf-8", "█"), ("ascii", "#"):
        lengths = [line.count(block) for line in printed(result, encoding)[2:]]
        assert abs(shares.to_numpy() * 20 - lengths).max() < 1


def test_the_chosen_row_is_marked_however_far_down():
    result = load("diabetes").result("pruning_path")
    assert result.details["chosen"] > 100
    (marked,) = [line for line in printed(result) if line.strip().startswith(">")]
    assert marked.split()[1] == f"{result.table['alpha'][result.details['chosen']]:.6g}"


def test_a_long_row_is_shortened_unless_it_is_the_chosen_one():
    result = featdsl.run("scale *; select sbs k=11 model=logreg", wine()).results[0]
    lines = printed(result, "ascii")
    assert [line.rstrip(" |").endswith("...") for line in lines[2:5]] == [True, True, False]
    assert all(name in "".join(lines[4:]) for name in result.table["features"][-1])


@pytest.mark.parametrize("width", [20, 40, 60, 80])
@pytest.mark.parametrize("statement", ["profile", "importance f_test", "pruning_path"])
def test_no_number_is_wrapped_or_cut(statement, width):
    table = wine().rename({"proline": "proline_" * 12}).with_columns(pl.col("ash") * -1.234567e-9)
    result = featdsl.run(f"target target task=classification; split; {statement}", table).results[0]
    lines = printed(result, width=width)
    words = {word for line in lines for word in line.split()}
    numbers = result.table.select(pl.selectors.numeric()).rows()
    assert {f"{number:.6g}" for row in numbers for number in row if number is not None} <= words
    if statement == "profile":
        assert {*result.table["min"], *result.table["max"]} <= words
    assert width < 60 or max(map(len, lines)) <= width


def test_columns_that_do_not_fit_go_on_below_beside_their_names():
    result = featdsl.run("profile", wine()).results[0]
    first_words = [line.split()[0] for line in printed(result, width=80) if line.strip()]
    assert all(first_words.count(name) == 2 for name in ["column", *wine().columns])


def test_the_first_rows_shorten_text_but_no_number():
    frame = pl.DataFrame({"n": pl.Series([10**30], dtype=pl.Int128), "text": ["a" * 31]})
    console = Console(file=io.StringIO(), width=80)
    first_rows(frame, console).show(console)
    assert console.file.getvalue().split()[-2:] == [str(10**30), "a" * 21 + "..."]


def test_long_work_shows_its_progress():
    calls = []
    load("wine").run("importance permutation cv=2", progress=lambda *call: calls.append(call))
    assert calls[-1] == ("importance permutation cv=2", 12, 12)
