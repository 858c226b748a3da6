"""The places where a pipeline runs. Each takes a table, and gives its features as dicts."""

import math
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import polars as pl

import featdsl

ID = "row"  # a query's rows come in no order, so the tables here have this column


def numbered(table):
    return table.with_columns(pl.int_range(table.height, eager=True).alias(ID))


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Row:
    refusal = featdsl.FeatError

    def function(self, pipeline):
        return pipeline.transform_row

    def run(self, pipeline, table):
        rows = map(self.function(pipeline), table.iter_rows(named=True))
        return [row for row in rows if row is not None]


class Module(Row):
    refusal = ValueError

    def function(self, pipeline):
        namespace = {}
        exec(featdsl.to_python(pipeline), namespace)
        return namespace["transform_row"]


class Database:
    def run(self, pipeline, table, name="data"):
        query = featdsl.to_sql(pipeline, self.dialect, quoted(name))
        names, rows = self.select(query, table, quoted(name))
        records = [dict(zip(names, row, strict=True)) for row in rows]
        return sorted(records, key=lambda record: record[ID])


def _fetched(cursor):
    return [column[0] for column in cursor.description], cursor.fetchall()


class DuckDB(Database):
    dialect, refusal = "duckdb", duckdb.InvalidInputException

    def __init__(self):
        self.connection = duckdb.connect(
            config={"threads": 1, "autoinstall_known_extensions": False}
        )
        self.connection.execute("SET TimeZone = 'Pacific/Chatham'")  # which must not matter

    def select(self, query, table, name):
        self.connection.register("given", table.to_arrow())
        self.connection.execute(f"CREATE OR REPLACE TABLE {name} AS FROM given")
        result = self.connection.sql(query).to_arrow_table()
        return result.column_names, zip(*result.to_pydict().values(), strict=True)


class SQLite(Database):
    dialect, refusal = "sqlite", sqlite3.OperationalError

    def select(self, query, table, name):
        rows = [list(map(as_in_sqlite, row)) for row in table.iter_rows()]
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.execute(f"CREATE TABLE {name} ({', '.join(map(quoted, table.columns))})")
            marks = ", ".join("?" * table.width)
            connection.executemany(f"INSERT INTO {name} VALUES ({marks})", rows)
            return _fetched(connection.execute(query))


def as_in_sqlite(value):
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC).replace(tzinfo=None)
    return str(value) if isinstance(value, date | Decimal) else value


class PostgreSQL(Database):
    dialect = "postgres"

    def __init__(self, address):
        import psycopg

        self.connection, self.refusal = psycopg.connect(address), psycopg.DataError
        self.connection.execute("SET TimeZone = 'Pacific/Chatham'")
        self.connection.commit()

    def select(self, query, table, name):
        columns = [f"{quoted(each)} {_postgres_type(type)}" for each, type in table.schema.items()]
        with self.connection.transaction(force_rollback=True), self.connection.cursor() as cursor:
            cursor.execute(f"CREATE TEMPORARY TABLE {name} ({', '.join(columns)})")
            with cursor.copy(f"COPY {name} FROM STDIN") as copy:
                for row in table.iter_rows():
                    copy.write_row(row)
            return _fetched(cursor.execute(query))


def _postgres_type(dtype):
    if dtype == pl.Datetime:
        return "timestamptz" if dtype.time_zone else "timestamp"
    numbers = {pl.Float64: "float8", pl.Float32: "real", pl.Int64: "bigint", pl.Int16: "smallint"}
    others = {pl.Decimal: "numeric", pl.Boolean: "boolean", pl.Date: "date"}
    return (numbers | others).get(dtype.base_type(), "text")


def same(given, expected):
    if isinstance(expected, float) and not math.isfinite(expected):  # it only passed through
        return given is None or repr(given) == repr(expected)
    if isinstance(expected, float) and isinstance(given, int | float):
        return math.isclose(given, expected, rel_tol=1e-9)
    if isinstance(expected, date) and isinstance(given, str):
        return given.removesuffix(".000000") == as_in_sqlite(expected)
    if isinstance(expected, datetime) and expected.tzinfo and given:  # `==` fails in a fold
        return given.astimezone(UTC) == expected.astimezone(UTC)
    return given == expected


def assert_as_batch(place, pipeline, table):
    expected, given = pipeline.transform(table).to_dicts(), place.run(pipeline, table)
    assert [list(row) for row in given] == [list(row) for row in expected]
    assert [row[ID] for row in given] == [row[ID] for row in expected]
    wrong = {
        name: f"{ours[name]!r}, not {value!r}, for {table.row(batch[ID])}"
        for ours, batch in zip(given, expected, strict=True)
        for name, value in batch.items()
        if not same(ours[name], value) or _mistyped(place, ours[name], value)
    }
    assert not wrong, "\n".join([pipeline.fitted.script, *(f"{k}: {wrong[k]}" for k in wrong)])


def _mistyped(place, given, expected):
    return isinstance(place, Row) and type(given) is not type(expected)
