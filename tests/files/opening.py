"""Reading a file from its content."""

import polars as pl
import pytest

from featdsl import FeatError
from featdsl.io.conventions import Reading
from featdsl.io.datasets import open_data


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def columns(path, reading=None, **options):
    return open_data(path, reading or Reading(**options)).whole().to_dict(as_series=False)


def refusal(path, reading=None, **options):
    with pytest.raises(FeatError) as caught:
        columns(path, reading, **options)
    return str(caught.value)


def same(actual, expected):
    """Equal in types as well: to Python, 1 is 1.0 and is True."""
    expected = pl.DataFrame(expected)
    assert actual.schema == expected.schema
    assert actual.rows() == expected.rows()
