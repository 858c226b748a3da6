import pytest

from featdsl.io import parquet
from featdsl.pipeline import opening


@pytest.fixture
def streaming(monkeypatch):
    """Makes every Parquet file stream, a row group at a time."""
    monkeypatch.setattr(opening, "KEPT_CELLS", 0)
    monkeypatch.setattr(parquet, "PART_CELLS", 0)
