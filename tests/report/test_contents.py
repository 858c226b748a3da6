"""What the report says, against arithmetic by hand and NumPy."""

import html
import re
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import reduce

import numpy as np
import polars as pl
import pytest

import featdsl
from featdsl.formulas import Input
from featdsl.pipeline.lineage import lineage
from featdsl.report import text
from featdsl.report.columns import Gap, comparisons, gaps, origins
from featdsl.report.definitions import Definition
from featdsl.report.document import report_html
from featdsl.report.statements import accounts
from featdsl.report.statistics import Commonest, Histogram, Missing
from featdsl.report.tables import excerpt
from tests.report.runs import wide_run
from tests.scaling import parts

SMALL = pl.DataFrame(
    {
        "x": [1.0, None, 3.0, float("nan"), 8.0, 100.0],
        "n": [1, 1, 2, 4, 4, 4],
        "color": ["red", "blue", "red", None, "red", "blue"],
    }
)
SCRIPT = "filter x < 50 or is_missing(x); impute x with mean; scale x minmax; onehot color"


def words(page):
    body = re.sub(r"<style.*?</style>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", body)).split())


def compared(run):
    return {each.name: each for each in comparisons(run, lineage(run.pipeline.fitted))}


def test_each_statement_has_its_sizes_and_what_it_learned():
    found = accounts(featdsl.run(SCRIPT, SMALL))
    assert [each.rows for each in found] == [(6, 5), (5, 5), (5, 5), (5, 5)]
    assert [each.columns for each in found] == [(3, 3), (3, 3), (3, 3), (3, 5)]
    assert found[0].learned == []
    assert found[1].learned == [Definition("x = coalesce(x, 4.0)")]
    assert found[2].learned == [Definition(f"x = (x - 1.0) * {1 / 7}")]
    assert '["blue", "red", null]' in found[3].learned[0].text


def test_an_encoding_is_a_table_of_levels():
    run = featdsl.run("encode color with count", SMALL)
    (learned,) = accounts(run)[0].learned
    assert learned.text == "color = coalesce(value_for_color, 0.0)"
    assert learned.table.frame.rows() == [("blue", 2), ("red", 3), ("(missing)", 1)]
    assert "blue2 red3 (missing)1" in words(report_html(run))


def test_a_table_of_many_levels_is_cut_and_escaped():
    levels = pl.DataFrame({"<i>": [f"<u>{at}" for at in range(70)]})
    page = report_html(featdsl.run("encode * with count", levels))
    assert "Of 70 levels, the first 50." in page
    assert "<u>" not in page
    assert "value_for_&lt;i&gt;</th>" in page


def test_a_value_that_was_never_learned_is_not_shown():
    """The planner spares itself the mean of `x`, which reaches no result."""
    first, _ = accounts(featdsl.run("impute x, n with mean; keep n", SMALL))
    assert first.outcome.spared
    assert [line.text.partition(" =")[0] for line in first.learned] == ["n"]
    assert first.unlisted == 1


def test_missing_values_before_and_after():
    assert gaps(featdsl.run(f"{SCRIPT}; derive r = 1 / (n - 1)", SMALL)) == [
        Gap("r", None, 2 / 5),
        Gap("x", 2 / 6, 0),
        Gap("color", 1 / 6, None),
    ]


def test_distributions_before_and_after():
    found = compared(featdsl.run(SCRIPT, SMALL))
    assert found["x"].before.counts == np.histogram([1, 3, 8, 100], 24)[0].tolist()
    assert found["x"].after.counts == np.histogram([1, 4, 3, 4, 8], 24)[0].tolist()
    assert (found["x"].before.high, found["x"].after.high) == ("100", "1")
    assert found["n"].after.counts == [2, 1, 0, 2]
    assert found["color_red"].before.levels == [("red", 3 / 5), ("blue", 2 / 5)]


def test_outputs_are_grouped_by_the_inputs_that_they_come_from():
    run = featdsl.run("scale x; onehot color drop_first; derive r = x / n; drop n", SMALL)
    assert origins(lineage(run.pipeline.fitted)) == [
        (None, ["x"]),
        (("color",), ["color_red", "color_missing"]),
        (("n", "x"), ["r"]),
    ]


def test_whole_numbers_get_a_bin_each():
    for bins in range(2, 49):
        x = pl.int_range(-3, bins - 3, eager=True)
        counts = Histogram(Input("x", x.dtype), -3, bins - 4, bins).summarize(x)
        assert counts.tolist() == [1] * bins


def test_statistics_of_parts_merge_into_those_of_the_whole():
    random = np.random.default_rng(0)
    numbers = pl.Series(random.normal(size=900)).scatter(range(0, 900, 7), None)
    levels = pl.Series(random.zipf(1.5, 900)).cast(pl.String)
    x = Input("x", pl.Float64())
    for statistic, column in [
        (Missing(x), numbers),
        (Histogram(x, numbers.min(), numbers.max(), 24), numbers),
        (Commonest(x), levels),
        (Commonest(x, ["1", "7"]), levels),
    ]:
        parts = [statistic.summarize(column.slice(start, 300)) for start in (0, 300, 600)]
        np.testing.assert_equal(reduce(statistic.merge, parts), statistic.summarize(column))


def test_a_table_in_parts_gives_the_same_report():
    table = parts.table(seed=0, rows=500)
    run = featdsl.run("filter n > 99; impute x with median; scale n; onehot color", table)
    rows = replace(run.training_rows, table=parts.streamed(table, [0, 3, 200, 200, 410]))
    assert report_html(replace(run, training_rows=rows)) == report_html(run)


def test_a_column_of_many_levels_has_a_small_summary():
    run = featdsl.run("", pl.DataFrame({"x": [f"id{at}" for at in range(3000)] + ["a"] * 1000}))
    found = compared(run)["x"].after
    assert found.levels == [("a", 0.25), ("id0", 1 / 4000), ("id1", 1 / 4000)]
    assert found.others == pytest.approx(2998 / 4000)


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pl.Series([-1.7e308, 1.7e308]), "−1.7e+308"),
        (pl.Series([5e-324, 1e-323]), "e−324"),
        (pl.Series([2**64 - 2, 2**64 - 1], dtype=pl.UInt64), "1.845e+19"),
        (pl.Series([1000.001, 1000.002]), "1000.002"),
        (pl.Series([Decimal("1.25"), Decimal("2.50")]), "1.25"),
        (pl.Series([7, 7], dtype=pl.Int8), "7"),
        (pl.Series([date(2020, 1, 2), date(2021, 3, 4)]), "2021-03-04"),
        (pl.Series([datetime(2020, 1, 2, 3, 4, tzinfo=UTC), None]), "2020-01-02 03:04"),
        (pl.Series([datetime(2020, 1, 2), datetime(2020, 1, 3)], dtype=pl.Datetime("ns")), "01-03"),
        (pl.Series(["u", "v"], dtype=pl.Categorical), "u50%"),
        (pl.Series(["u", "u"], dtype=pl.Enum(["v", "u"])), "u100%"),
        (pl.Series([True, None]), "true100%"),
        (pl.Series([None, None]), "nothing to draw"),
        (pl.Series([None, None], dtype=pl.Float64), "nothing to draw"),
        (pl.Series([[1], [2, 3]]), "nothing to draw"),
        (pl.Series([timedelta(1), None]), "nothing to draw"),
    ],
    ids=lambda value: str(value.dtype) if isinstance(value, pl.Series) else "",
)
def test_a_column_of_any_type_is_described(column, expected):
    page = report_html(featdsl.run("keep `*`", pl.DataFrame({"*": column})))
    section = page.partition('id="distributions"')[2].partition('id="lineage"')[0]
    assert expected in words(section).replace(" ", "") or expected in words(section)


def test_test_rows_given_apart_are_counted():
    said = words(report_html(featdsl.run("impute x with mean", SMALL, test=SMALL.head(2))))
    assert "training rows6" in said
    assert "test rows2" in said


def test_a_wide_table_shows_its_most_important_part_and_says_so():
    run = wide_run()
    assert list(compared(run))[:2] == ["target", "sensor_321_with_a_very_long_name"]
    page = report_html(run)
    for omission in (
        "top 15 of 500",
        "Of 501 rows, the 100 with most missing values.",
        "Not listed: 460 more columns.",
        "Of 501 columns, 30 are drawn",
    ):
        assert omission in words(page)
    assert len(page) < 1e6


def test_scores_in_a_table_share_their_decimals():
    table = pl.DataFrame({"alpha": [1e-7, 0.5], "score": [1.0, 0.25], "on": ["test", None]})
    assert excerpt(featdsl.Result(1, "any", table)).texts == {
        "alpha": ["1e−07", "0.5"],
        "score": ["1.000", "0.250"],
        "on": ["test", "·"],
    }


def test_a_million_rows_make_a_small_file(tmp_path):
    random = np.random.default_rng(0)
    table = pl.DataFrame(random.normal(size=(1_000_000, 2)), ["x", "y"])
    table = table.with_columns(target=pl.col("x") + pl.col("y") ** 2, code=pl.row_index().cast(str))
    run = featdsl.run("id code; split; evaluate model=linear", table)
    run.save_report(tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 500_000
    assert "a sample of 3,000 of 250,000 rows" in (tmp_path / "report.html").read_text("utf-8")
    assert "train" not in vars(run)  # the training rows were never gathered


def test_the_same_run_gives_the_same_file():
    assert report_html(wide_run()) == report_html(wide_run())


def test_a_path_that_cannot_be_written_is_a_clear_error(tmp_path):
    with pytest.raises(featdsl.FeatError, match="cannot write"):
        featdsl.run(SCRIPT, SMALL).save_report(tmp_path / "absent" / "report.html")


def test_nothing_is_imported_before_it_is_needed():
    code = """if True:
        import sys, featdsl, polars
        run = featdsl.run("scale x; profile", polars.DataFrame({"x": [1, 2]}))
        assert not {"featdsl.report", "jinja2"} & set(sys.modules)
        run._repr_html_()
        assert "matplotlib" not in sys.modules
        run.results[0].plot()
        assert "matplotlib.pyplot" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", code], check=True)


def test_numbers_and_names_for_the_eye():
    numbers = [0.98765, -0.0, 12345.678, 1e-7, 999.96, 3, None]
    assert [*map(text.number, numbers)] == ["0.9877", "0", "12,346", "1e−07", "1000", "3", "·"]
    assert [*map(text.compact, [250_000, 1990, -1.5e6])] == ["250k", "1990", "−1.5M"]
    assert [*map(text.percent, [0, 1e-6, 0.5, 0.9999, 1])] == [
        "0%",
        "<0.1%",
        "50%",
        ">99.9%",
        "100%",
    ]
    assert text.alike([0.7801, -0.0002, None, 0.05], 3) == ["0.780", "0.000", "·", "0.050"]
    assert text.alike([-0.0031, -25.0], 2, by=-0.0031) == ["−0.0031", "−25.0000"]
    assert text.shortened("abcdefghij", 7) == "abc…hij"
    assert text.shortened("価格価格価格の平均", 9) == "価格…平均"
