"""The formula functions, a file to a family. Importing a family adds it to the table."""

from featdsl.formulas.functions import (
    cases,
    curves,
    date_formats,
    dates,
    logic,
    numbers,
    tables,
    text,
)

__all__ = ["cases", "curves", "date_formats", "dates", "logic", "numbers", "tables", "text"]
