import io

from rich.console import Console

import featdsl
from featdsl.cli.tables import result_table
from tests.helpers import wine
from tests.studies.cases import load


def printed(result, encoding="utf-8"):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    console = Console(file=stream, width=90)
    console.print(result_table(result, console))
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


def test_long_work_shows_its_progress():
    calls = []
    load("wine").run("importance permutation cv=2", progress=lambda *call: calls.append(call))
    assert calls[-1] == ("importance permutation cv=2", 12, 12)
