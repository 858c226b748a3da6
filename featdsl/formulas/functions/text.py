"""Functions of text, and conversions to and from it."""

import polars as pl

from featdsl.formulas.forms import Sql, Term, by_dialect
from featdsl.formulas.runtime import NUMBER, SPACES
from featdsl.formulas.signatures import Function, define
from featdsl.formulas.types import Type

BOOL, INT, FLOAT, TEXT = Type.BOOL, Type.INT, Type.FLOAT, Type.TEXT


def trim_sql(sql: Sql, x: Term) -> str:
    if sql.dialect == "sqlite":
        return f"TRIM({x}, CHAR({', '.join(str(ord(space)) for space in SPACES)}))"
    if sql.dialect == "postgres":
        return f"BTRIM({x}, E'{SPACES.encode('unicode_escape').decode()}')".replace("\\x", "\\u00")
    return rf"REGEXP_REPLACE({x}, '^[\t-\r\x85\pZ]+|[\t-\r\x85\pZ]+$', '', 'g')"


def _float_as_text(x: pl.Expr) -> pl.Expr:
    """As Python spells it, but with no `.0`, so that a code reads the same from anywhere."""
    text = pl.when(x == 0).then(0.0).otherwise(x).cast(pl.String).str.strip_suffix(".0")
    text = text.str.replace(r"^(-?)0\.0000(\d)(\d*)$", "$1$2.${3}e-5")
    return text.str.replace(r"\.?e-(\d)$", "e-0$1")


_INT_AS_TEXT = "RTRIM(REPLACE(CAST({0} AS TEXT) || ' ', '.0 ', ''))"  # it may be held as a float
_WHOLE = "CASE WHEN ABS({0}) < 1e16 AND {0} = FLOOR({0}) THEN CAST(CAST({0} AS BIGINT) AS TEXT)"
_FLOAT_AS_TEXT = by_dialect(
    duckdb=_WHOLE + " ELSE CAST({0} AS TEXT) END",
    postgres=_WHOLE + " WHEN ABS({0}) BETWEEN 1e15 AND 9e15"
    " THEN CAST(CAST(CAST({0} AS TEXT) AS NUMERIC) AS TEXT) ELSE CAST({0} AS TEXT) END",
    sqlite=_WHOLE + " WHEN CAST(PRINTF('%.15g', {0}) AS REAL) = {0} THEN PRINTF('%.15g', {0})"
    " WHEN CAST(PRINTF('%.16g', {0}) AS REAL) = {0} THEN PRINTF('%.16g', {0})"
    " WHEN ABS({0}) >= 1e16 THEN PRINTF('%!.16e', {0})"
    " WHEN {0} IS NOT NULL THEN PRINTF('%!.17g', {0}) END",
)


def _number_sql(sql: Sql, x: Term) -> str:
    text, pattern = sql.share(trim_sql(sql, x)), sql.literal(f"^{NUMBER.pattern}$")
    if sql.dialect == "sqlite":  # text equals a number only if all of it reads as that number
        return f"CASE WHEN CAST({text} AS NUMERIC) = {text} THEN CAST({text} AS REAL) END"
    valid = f"CASE WHEN {text} ~ {pattern} THEN {text} END"
    if sql.dialect == "duckdb":
        return f"CAST({valid} AS DOUBLE PRECISION)"
    # PostgreSQL raises on `1e999`. A NUMERIC holds it, once an absurd exponent is cut down.
    bounded = f"REGEXP_REPLACE({valid}, '(?<=[eE][+-]?)0*[1-9][0-9]{{4,}}', '9999')"
    exact = sql.share(f"CAST({bounded} AS NUMERIC)")
    return (
        f"CASE WHEN ABS({exact}) < 2.5e-324 THEN 0"
        f" WHEN ABS({exact}) < 1.7976931348623158e308 THEN CAST({exact} AS DOUBLE PRECISION) END"
    )


define(
    Function("trim", (TEXT,), TEXT, lambda x: x.str.strip_chars(), "{0}.strip(SPACES)", trim_sql),
    Function("length", (TEXT,), INT, lambda x: x.str.len_chars(), "len({0})", "LENGTH({0})"),
    Function(
        "contains",
        (TEXT, TEXT),
        BOOL,
        lambda x, part: x.str.contains(part, literal=True),
        "{1} in {0}",
        by_dialect("(STRPOS({0}, {1}) > 0)", sqlite="(INSTR({0}, {1}) > 0)"),
    ),
    Function(
        "starts_with",
        (TEXT, TEXT),
        BOOL,
        lambda x, part: x.str.starts_with(part),
        "{0}.startswith({1})",
        by_dialect("STARTS_WITH({0}, {1})", sqlite="(INSTR({0}, {1}) = 1)"),
    ),
    Function(
        "ends_with",
        (TEXT, TEXT),
        BOOL,
        lambda x, part: x.str.ends_with(part),
        "{0}.endswith({1})",
        by_dialect(
            "(RIGHT({0}, LENGTH({1})) = {1})",
            sqlite="(SUBSTR({0}, -LENGTH({1}), LENGTH({1})) = {1})",
        ),
    ),
    Function(
        "concat",
        (TEXT,),
        TEXT,
        pl.concat_str,
        "''.join([{all}])",
        lambda _, *xs: f"({' || '.join(map(str, xs))})",
        variadic=True,
    ),
    Function("text", (TEXT,), TEXT, lambda x: x, "{0}", "{0}"),
    Function(
        "text",
        (BOOL,),
        TEXT,
        lambda x: x.cast(pl.String),
        "to_text({0})",
        "CASE WHEN {0} THEN 'true' WHEN NOT {0} THEN 'false' END",
    ),
    Function("text", (INT,), TEXT, lambda x: x.cast(pl.String), "to_text({0})", _INT_AS_TEXT),
    Function("text", (FLOAT,), TEXT, _float_as_text, "to_text({0})", _FLOAT_AS_TEXT),
    Function("number", (INT,), INT, lambda x: x, "{0}", "{0}"),
    Function("number", (FLOAT,), FLOAT, lambda x: x, "{0}", "{0}", spreads=True),
    Function(
        "number",
        (TEXT,),
        FLOAT,
        lambda x: x.str.strip_chars().cast(pl.Float64, strict=False),
        "read_number({0})",
        _number_sql,
        partial=True,
    ),
)
