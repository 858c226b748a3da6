"""The formula functions, a file to a family. Importing a family adds it to the table."""

from featdsl.formulas.functions import dates, logic, numbers, tables, text

__all__ = ["dates", "logic", "numbers", "tables", "text"]
