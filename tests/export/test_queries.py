"""What a database makes hard: names, limits, types, and errors."""

import sqlite3
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal
from functools import cache

import polars as pl
import pytest

import featdsl
from tests.export.places import SQLite, assert_as_batch, numbered


def fit(script, **columns):
    table = numbered(pl.DataFrame(columns, strict=False))
    return featdsl.run(f"id row\n{script}", table).pipeline, table


def test_the_geo_plugin_exports(place):
    latitudes, longitudes = [51.5074, 48.85, -48.85, 91.0, None], [-0.1278, 2.35, -177.65, 0, 0]
    pipeline, table = fit("distance lat, lon to=[48.85, 2.35]", lat=latitudes, lon=longitudes)
    distances = [row["distance_km"] for row in place.run(pipeline, table)]
    assert distances == pytest.approx([344.1, 0, 20015.1, None, None], abs=0.1)
    assert_as_batch(place, pipeline, table)


@cache
def many_levels():
    codes = range(0, 9000, 3)
    columns = {"word": [f"é'{code}" for code in codes], "code": codes}
    columns |= {"size": [code / 7 for code in codes], "day": pl.Series(codes).cast(pl.Date)}
    pipeline, table = fit("ordinal * levels=sorted", **columns)
    unseen = {"word": ["z", None], "code": [1, None], "size": [-1.0, None]}
    unseen |= {"day": [date(1970, 1, 2), None]}
    return pipeline, numbered(pl.concat([table[::97].drop("row"), pl.DataFrame(unseen)]))


def test_thousands_of_levels(place):
    assert_as_batch(place, *many_levels())


@cache
def long_script():
    return fit("derive x = if x > 0 then x / 2 - 1 else x * x\n" * 100, x=[9.0, -3.0, None])


def test_a_long_chain_of_steps(place):
    assert_as_batch(place, *long_script())


def test_narrow_and_exact_types(place):
    columns = {
        "single": pl.Series([0.1, None, 2.5], dtype=pl.Float32),
        "short": pl.Series([32767, -32768, None], dtype=pl.Int16),
        "kind": pl.Series(["b", None, "a"], dtype=pl.Enum(["b", "a"])),
        "price": [Decimal("1.10"), Decimal("-2.25"), None],
        "nothing": [None] * 3,
    }
    script = "derive a = short * short + single + price; derive b = short + short\n"
    script += 'derive c = kind < "b"; onehot kind, short, price, single\n'
    script += "derive d = coalesce(nothing, 1.5) + 1"
    assert_as_batch(place, *fit(script, **columns))


def test_whole_numbers_may_arrive_as_floats(place):
    pipeline, _ = fit("impute n with mean; scale n", n=[1, 2, 4])
    assert_as_batch(place, pipeline, numbered(pl.DataFrame({"n": [2.5, float("nan"), None]})))


def test_whole_numbers_held_as_floats_keep_their_text_and_remainder(duckdb, sqlite):
    pipeline, _ = fit("derive code = text(n); derive odd = n % 2 * 1; drop n", n=[1, 2])
    for database in duckdb, sqlite:
        assert_as_batch(database, pipeline, numbered(pl.DataFrame({"n": [30.0, -3.5, None]})))


def test_calls_with_hundreds_of_arguments(place):
    numbers = ", ".join(f"x / {at}" for at in range(220))
    script = f"derive a = coalesce({numbers}); derive b = max({'x, ' * 200}1)\n"
    assert_as_batch(place, *fit(f"{script}derive c = concat({'s, ' * 1100}s)", x=[2.0], s=["é"]))


@pytest.mark.parametrize("zone", ["+05:00", "CET", "Asia/Kathmandu"])
def test_the_names_of_zones(zone, place):
    script = f'datepart at parts=[hour, minute] tz="{zone}"'
    pipeline, table = fit(script, at=[datetime(2024, 1, 1), datetime(2024, 7, 1), None])
    if isinstance(place, SQLite):
        with pytest.raises(featdsl.FeatError, match=r"line 2, `datepart .* no time zones"):
            place.run(pipeline, table)
    else:
        assert_as_batch(place, pipeline, table)


def test_a_fatal_check_raises_only_for_rows_that_stay(place):
    script = 'filter c != "dropped" always; onehot c unseen=error'
    pipeline, _ = fit(script, c=["a", "b"])
    assert_as_batch(place, pipeline, numbered(pl.DataFrame({"c": ["b", "dropped", None]})))
    with pytest.raises(place.refusal, match=r"unseen level of `c`: `?new"):
        place.run(pipeline, numbered(pl.DataFrame({"c": ["a", "new"]})))


@pytest.mark.parametrize("name", ["step_1", "STEP_2", "t", 'a."b"', "x; --"])
def test_any_name_for_the_table(name, database):
    pipeline, table = fit("derive x = log(x); derive x = x * x", x=[1.0, 0.0])
    assert database.run(pipeline, table, name) == pipeline.transform(table).to_dicts()


def test_a_table_in_a_schema():
    assert 'FROM "sales"."a.b" AS' in featdsl.to_sql(fit("", x=[1])[0], table='sales."a.b"')


@pytest.mark.parametrize(
    ("dialect", "levels", "cause"),
    [
        ("duckdb", ["Red", "red"], "would take `c_Red` and `c_red` for one column"),
        ("sqlite", ["Red", "red"], "would take `c_Red` and `c_red` for one column"),
        ("postgres", ["色" * 21], "would cut the name `c_色+` to 63 bytes"),
        ("postgres", range(1664), "1,665 columns, and PostgreSQL allows 1,664"),
        ("sqlite", range(2000), "2,001 columns, and SQLite allows 2,000"),
        ("duckdb", ["a\0b"], "NUL character"),
        ("oracle", ["a"], "no SQL dialect `oracle`"),
    ],
    ids=lambda each: str(each)[:12].strip("\0"),
)
def test_what_a_database_cannot_hold_is_refused(dialect, levels, cause):
    with pytest.raises(featdsl.FeatError, match=cause):
        featdsl.to_sql(fit("onehot c", c=levels)[0], dialect)


def test_postgres_keeps_names_that_differ_in_case(postgres):
    assert_as_batch(postgres, *fit("onehot c", c=["Red", "red", "x" * 61]))


def test_only_postgres_raises_on_overflow(postgres, duckdb, sqlite):
    pipeline, table = fit("derive y = x * x", x=[1e200, 1e-200])
    assert_as_batch(duckdb, pipeline, table)
    assert_as_batch(sqlite, pipeline, table)
    for row, cause in enumerate(["overflow", "underflow"]):
        with pytest.raises(postgres.refusal, match=cause):
            postgres.run(pipeline, table[row])


def test_a_columns_collation_is_ignored(duckdb):
    pipeline, _ = fit('derive small = c == "a"; onehot c; keep small, c_a', c=["a", "b"])
    with closing(sqlite3.connect(":memory:")) as sqlite:
        for dialect, connection in ("sqlite", sqlite), ("duckdb", duckdb.connection):
            connection.execute('CREATE TABLE loose ("row" INTEGER, c TEXT COLLATE NOCASE)')
            connection.execute("INSERT INTO loose VALUES (0, 'A')")
            query = featdsl.to_sql(pipeline, dialect, "loose")
            assert connection.execute(query).fetchall() == [(0, 0, 0)]


def test_sqlite_reads_the_text_that_a_csv_import_leaves(sqlite):
    pipeline, _ = fit("impute x with mean; derive big = n > 10; drop n", x=[1.0, 2.0], n=[1, 2])
    rows = sqlite.run(pipeline, numbered(pl.DataFrame({"x": ["", "2.5"], "n": ["9", ""]})))
    assert [(row["x"], row["big"]) for row in rows] == [(1.5, 0), (2.5, None)]
    with pytest.raises(sqlite.refusal, match="`x` must hold numbers, not many"):
        sqlite.run(pipeline, numbered(pl.DataFrame({"x": ["many"], "n": [1]})))


def test_an_absent_column_is_an_error_even_to_sqlite(sqlite):
    with pytest.raises(sqlite.refusal, match="no such column"):
        sqlite.run(fit("onehot c", c=["c"])[0], numbered(pl.DataFrame({"other": ["c"]})))
