import pytest

from featdsl.io import blocks, delimited, grids
from tests.files.opening import write


@pytest.fixture
def file(tmp_path):
    return lambda content, name="t.csv": write(tmp_path / name, content)


@pytest.fixture(params=["small", "typed", "in parts"])
def every_size(request, monkeypatch):
    """Take a small file down each of the paths that a file's size picks."""
    if request.param != "small":
        monkeypatch.setattr(delimited, "TYPED_FROM_BYTES", 0)
    if request.param == "in parts":
        monkeypatch.setattr(blocks, "PART_BYTES", 24)
        monkeypatch.setattr(grids, "LARGE_BYTES", 0)
