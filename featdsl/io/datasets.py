"""Opening whatever people pass as data."""

from pathlib import Path

from featdsl.io.conventions import Reading
from featdsl.io.frames import Data, as_frame, is_path
from featdsl.io.parts import Dataset, Loaded, Part
from featdsl.io.reading import open_path

__all__ = ["Dataset", "Loaded", "Part", "open_data"]


def open_data(data: Data, reading: Reading | None = None) -> Dataset:
    """Its schema and parts. Parquet, Arrow and large text files stay on the disk."""
    reading = reading or Reading()
    if is_path(data):
        return open_path(Path(data), reading)
    frame = as_frame(data)
    schema = frame.schema
    return Dataset(
        schema, [Loaded(frame)], reading.trained_on(schema, {}), reading.notes_for_typed_data
    )
