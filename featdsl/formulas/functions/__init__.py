"""The formula functions, a file to a family. Importing a family adds it to the table."""

from featdsl.formulas.functions import cases, date_formats, dates, logic, numbers, tables, text

__all__ = ["cases", "date_formats", "dates", "logic", "numbers", "tables", "text"]
