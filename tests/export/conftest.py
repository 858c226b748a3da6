import os

import pytest

from tests.export.places import DuckDB, Module, PostgreSQL, Row, SQLite

FUNCTIONS, DATABASES = ["row", "module"], ["duckdb", "sqlite", "postgres"]


@pytest.fixture(scope="session")
def row():
    return Row()


@pytest.fixture(scope="session")
def module():
    return Module()


@pytest.fixture(scope="session")
def sqlite():
    return SQLite()


@pytest.fixture(scope="session")
def duckdb():
    database = DuckDB()
    with database.connection:
        yield database


@pytest.fixture(scope="session")
def postgres():
    if not (address := os.environ.get("FEATDSL_TEST_POSTGRES")):
        pytest.skip("needs a PostgreSQL server, named by FEATDSL_TEST_POSTGRES; .ci/run starts one")
    database = PostgreSQL(address)
    with database.connection:
        yield database


def _each_of(names):
    @pytest.fixture(params=names)
    def each(request):
        return request.getfixturevalue(request.param)

    return each


function, database, place = map(_each_of, [FUNCTIONS, DATABASES, FUNCTIONS + DATABASES])
