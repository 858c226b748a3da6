"""The type of a column fits all its rows, and is never a guess."""

from datetime import UTC, date, datetime

import polars as pl
import pytest

from featdsl.io.conventions import Reading
from featdsl.io.datasets import open_data
from tests.files.opening import columns, refusal, same

pytestmark = pytest.mark.usefixtures("every_size")

DAYS = [date(2024, 2, 1), date(2024, 3, 25)]


@pytest.fixture
def column(file):
    return lambda *cells: file("k;x\n" + "".join(f"k;{cell}\n" for cell in cells))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "NA", "N/A", "NaN", "null", "?", "#N/A", ""], [1] + [None] * 7),
        (["US", "NA", "FR"], ["US", "NA", "FR"]),
        (["1.5 ", " 2.5", "+1e3", ".5", "−2"], [1.5, 2.5, 1000, 0.5, -2]),
        (["1,234.5", "7"], [1234.5, 7]),
        (["1.234,5", "7"], [1234.5, 7]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1 234,5", "1'000"], [1234.5, 1000]),
        (["007", "07", "7"], ["007", "07", "7"]),
        (["9007199254740993", ""], [9007199254740993, None]),
        (["18446744073709551617", "1"], pl.Series([2**64 + 1, 1], dtype=pl.Int128)),
        (["1" * 45, "2"], ["1" * 45, "2"]),
        (["TRUE", "false", "True", "NA"], [True, False, True, None]),
        (["+4712345678"], ["+4712345678"]),
        (["192.168.100.200"], ["192.168.100.200"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["2024-02-01", "NA", "2024-03-25"], [DAYS[0], None, DAYS[1]]),
        (["2024/2/1", "2024/3/25"], DAYS),
        (["01/02/2024", "25/03/2024"], DAYS),
        (["2/1/2024", "3/25/2024"], DAYS),
        (["01.02.24", "25.03.24"], DAYS),
        (["1 Feb 2024", "25-MAR-2024"], DAYS),
        (["February 1, 2024", "Mar 25, 2024"], DAYS),
        (["2024-02-30", "2024-02-01"], ["2024-02-30", "2024-02-01"]),
        (["2024-02-01", "2024-02-01 13:05"], [datetime(2024, 2, 1), datetime(2024, 2, 1, 13, 5)]),
        (["3/25/2024 1:05 PM"], [datetime(2024, 3, 25, 13, 5)]),
        (["2024-02-01T01:00:00.5+01:00"], [datetime(2024, 2, 1, 0, 0, 0, 500_000, UTC)]),
    ],
    ids=str,
)
def test_spellings(column, cells, values):
    expected = values if isinstance(values, pl.Series) else pl.Series(values, strict=False)
    same(open_data(column(*cells)).whole().select("x"), {"x": expected})


@pytest.mark.parametrize(
    ("first", "late", "values"),
    [
        ("1", "2.5", [1.0, 2.5]),
        ("1", "007", ["1", "007"]),
        ("1.50", "n.a.", ["1.50", "n.a."]),
        ("1", "NA", [1, None]),
        ("TRUE", "maybe", ["TRUE", "maybe"]),
        ("TRUE", "1", ["TRUE", "1"]),
        ("", "3", [None, 3]),
        ("1.250", "2,5", [1250.0, 2.5]),
        ("01/02/2024", "25/03/2024", DAYS),
    ],
)
def test_a_late_row_decides_the_type(column, monkeypatch, first, late, values):
    monkeypatch.setattr("featdsl.io.blocks.PART_BYTES", 2000)
    read = open_data(column(*[first] * 1100, late)).whole()
    same(read[[0, -1]].select("x"), {"x": values})


@pytest.mark.parametrize(
    ("cell", "option", "readings"),
    [
        ("1,234", "decimal", {",": 1.234, ".": 1234}),
        ("01/02/2024", "dates", {"day_first": DAYS[0], "month_first": date(2024, 1, 2)}),
    ],
)
def test_ambiguity_names_the_option_that_settles_it(column, cell, option, readings):
    path = column(cell)
    assert f"`{cell}` in row 2" in refusal(path)
    assert f"read {option}=" in refusal(path)
    for choice, value in readings.items():
        assert columns(path, **{option: choice})["x"] == [value]


def test_one_column_shows_how_another_is_written(file):
    read = columns(file("a;b;c;d\n0,5;1.234;25/03/2024;01/02/2024\n"))
    assert (read["b"], read["d"]) == ([1234], [DAYS[0]])


@pytest.mark.parametrize("stray", ["oops", "(3)", "$5", "12%"])
def test_a_stray_value_is_shown_with_its_row(column, stray):
    dataset = open_data(column("1", "2", stray, "4"))
    assert f"`{stray}` in row 4" in dataset.strays["x"]
    assert dataset.strays["x"] in dataset.notes


@pytest.mark.parametrize("other", ["CAFÉ", " café ", "cafe\u0301"])
def test_text_is_kept_as_written_and_look_alikes_are_named(file, monkeypatch, other):
    monkeypatch.setattr("featdsl.io.grids.LARGE_BYTES", 1000)
    dataset = open_data(file(f"n,x\n1,café\n2,{other}\n"))
    assert dataset.whole()["x"].to_list() == ["café", other]
    assert ascii(other) in dataset.notes[0]


def test_amounts_with_signs_are_not_text_in_silence(column):
    assert "`$5` in row 2" in open_data(column("$5", "$1,200.50")).notes[0]


def test_types_missing_and_a_date_format(column):
    assert columns(column("12", "NA"), types={"x": "text"})["x"] == ["12", "NA"]
    assert columns(column("007", "1"), types={"X": "number"})["x"] == [7, 1]
    assert columns(column("yes", "N"), types={"x": "bool"})["x"] == [True, False]
    assert columns(column("-999", "-", "-999.0", "2"), missing=("-999", "-"))["x"] == [None] * 3 + [
        2
    ]
    assert columns(column("20240201"), dates="%Y%m%d")["x"] == [DAYS[0]]
    assert "`b` in row 3" in refusal(column("1", "b"), types={"x": "number"})
    assert "`y`, which the data lacks" in refusal(column("1"), types={"y": "text"})


@pytest.mark.parametrize(
    ("training", "later", "value"),
    [
        (["007", "12"], "12", "12"),
        (["US", "FR"], "NA", "NA"),
        (["a", "true"], "TRUE", "TRUE"),
        (["25/03/2024"], "01/02/2024", DAYS[0]),
        (["03/25/2024"], "02/01/2024", DAYS[0]),
        (["25/03/2024"], "2024-02-01", DAYS[0]),
        (["0,5"], "1,234", 1.234),
        (["1,234.5"], "1,234", 1234),
        (["1.234,5"], "1.234", 1234),
        (["0,5"], "2.5", 2.5),
        (["1"], "NA", None),
    ],
)
def test_a_small_batch_is_read_as_its_training_file_was(column, training, later, value):
    trained = open_data(column(*training)).reading
    assert columns(column(later), trained)["x"] == [value]


@pytest.mark.parametrize(("training", "later"), [("25/03/2024", "03/25/2024"), ("1", "many")])
def test_a_batch_that_departs_from_training_is_refused(column, training, later):
    trained = open_data(column(training)).reading
    assert f"in training, but has `{later}` in row 2" in refusal(column(later), trained)


def test_a_stated_decimal_mark_is_not_overruled(column):
    assert open_data(column("2.5"), Reading(decimal=",")).schema["x"] == pl.String
