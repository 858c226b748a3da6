"""Every formula function, on awkward values, gives everywhere what it gives in a batch."""

from datetime import date, datetime
from functools import cache
from itertools import product
from math import inf, nan

import polars as pl
import pytest

import featdsl
from featdsl.formulas.graph import walk
from featdsl.formulas.nodes import Call
from featdsl.formulas.signatures import FUNCTIONS
from tests.export.places import SQLite, assert_as_batch, numbered

FLOATS = [None, nan, inf, -inf, 0.0, -0.0, 1.0, -1.0, 0.5, 2.5, -2.5, 3.5, 0.1, 49.0, -7.0, 1000.0]
FLOATS += [2.675, 1e-5, 1e-12, -750.0, 710.0, 1e15, -1e15, 123456789012345.6, 0.1 + 0.2]
INTEGERS = [None, 0, 1, -1, 2, 7, -7, 49, 10**15, 2**53 + 1, 2**63 - 1, -(2**63)]
TEXTS = [None, "", " ", "a", "A", "b ", "it's", 'a"b', "a\nb", "\\", "%", "_", "é", "Straße"]
TEXTS += ["İ", "ΟΔΟΣ Σ ΟΣ.Δ ΟΣ.", "ﬁn", "色", "😀", "\u3000a\t", "?", "$1", "{0}", "--", "a\r\n"]
NUMERALS = [None, "", "1", " 1.5 ", "-.5", "5.", "+3", "1e3", "1E-2", "1e999", "1e-999", "nan"]
NUMERALS += ["12e3456789", "1e-3456789", "1e+000002", "9007199254740993", "0.30000000000000004"]
NUMERALS += ["inf", "0x10", "1_000", "1,5", "1e", "--1", "٣", "1\n2", "YES", " f", "0", "0.1"]
DAYS = [None, date(2024, 2, 29), date(2021, 1, 3), date(2024, 12, 30), date(1969, 12, 31)]
DAYS += [date(999, 1, 1), date(9999, 12, 31)]
TIMES = [None, datetime(2024, 3, 10, 6, 59, 59, 999999), datetime(2024, 3, 10, 7)]
TIMES += [datetime(2024, 11, 3, 5, 30), datetime(2024, 11, 3, 6, 30), datetime(2024, 2, 29)]
TIMES += [datetime(1969, 12, 31, 23, 59, 59, 500000), datetime(2021, 1, 1, 0, 0, 0, 1)]
WRITTEN = [None, "", "2024-02-29", "2023-02-29", "2024-1-5", "24-01-05", " 2024-01-31 "]
WRITTEN += ["2024-01-31 09:30", "2024-01-31T09:30:15.25", "2024-01-31 24:00", "2024-13-01"]
WRITTEN += ["0000-01-01", "31/01/24", "1/2/70", "5 March 2024 12:05 AM", "5 mar 2024 1:05 pm"]
WRITTEN += ["20240131", "2024-01-31 09:30:15+05:30", "2024-01-31 23:30:15-0800", "soon"]
WRITTEN += ["2024-01-31 23:59:60", "2024-01-31 09:30:15.123456789", "Jan 2024"]

COMPARISONS = [f"a {symbol} b" for symbol in ("==", "!=", "<", "<=", ">", ">=")]
CHOICES = ["is_missing(a)", "coalesce(a, b)", "coalesce(a, null, b)", "min(a, b)", "max(a, b)"]
ANY_TYPE = [*COMPARISONS, *CHOICES, "if a < b then a else null", "text(a)"]
ARITHMETIC = [f"a {symbol} {b}" for symbol in ("+", "-", "*", "/", "//", "%") for b in ("b", 49, 0)]
ARITHMETIC += ["-a", "a - -1", "a // -2", "a % -2", "1 / a", "number(a)", "a in [1, 49]"]
UNARY = "abs floor ceil round sqrt log log10 log1p exp expm1 sin cos tan asin acos atan"
POWERS = [f"a ** {b}" for b in ("b", 0, 1, 2, 3, 7, 0.5, -1, 1.5)] + ["2 ** a"]
ROUNDINGS = [f"round(a, {digits})" for digits in ("b", 0, 2, -2, 20)]
PARTS = "year quarter month week day day_of_year weekday hour minute second date datetime"
OF_DATES = [*ANY_TYPE, *(f"{part}(a)" for part in PARTS.split()), "days_between(a, b)"]
OF_DATES += ['a < "2024-03-10"', 'a >= "2024-03-10 02:00"', 'a in ["2024-02-29"]']
CONSTANTS = ["1", "null", "true", '"x"', "1 / 0", "log(-1)", "exp(1000)", "7 // -2", "7 % 0"]
CONSTANTS += ["2147483647 + 1", "round(2.5)", '"x" < "Y"', 'upper("é")', 'number("x")', "text(1.5)"]
CONSTANTS += ['date("2024-02-30")', 'length("é")', 'is_missing("x")', "(-8) ** (1 / 3)", "2 ** 0.5"]
FORMATS = ["%d/%m/%y", "%d %B %Y %I:%M %p", "%Y%m%d", "%F %T%z", "%b %Y"]


def pairs(left, right=None):
    return pl.DataFrame(list(product(left, right or left)), ["a", "b"], orient="row")


def zoned(left, right):
    zones = {"a": left, "b": right}
    return pairs(TIMES).with_columns(
        pl.col(name).dt.convert_time_zone(zone) for name, zone in zones.items() if zone
    )


FAMILIES = {
    "floats": (pairs(FLOATS), [*ANY_TYPE, *ARITHMETIC, *POWERS, *ROUNDINGS, "a in [0, 0.1]"]),
    "curves": (pairs(FLOATS, [0]), [f"{name}(a)" for name in UNARY.split()]),
    "integers": (pairs(INTEGERS), [*ANY_TYPE, *ARITHMETIC]),
    "mixed": (pairs(INTEGERS, FLOATS), [*ANY_TYPE, *ARITHMETIC]),
    "booleans": (
        pairs([None, True, False]),
        [*ANY_TYPE, *ARITHMETIC, "a and b", "a or b", "not a", "if a then b else not b"],
    ),
    "text": (
        pairs(TEXTS),
        [
            *ANY_TYPE,
            *(f"{name}(a)" for name in ("lower", "upper", "trim", "length")),
            *(f"{name}(a, b)" for name in ("contains", "starts_with", "ends_with", "concat")),
            'a in ["a", "it\'s", "{0}"]',
            "lower(a) < b",
        ],
    ),
    "constants": (pairs([0]), CONSTANTS),
    "numerals": (pairs(NUMERALS, [0]), ["number(a)"]),
    "days": (pairs(DAYS), OF_DATES),
    "times": (pairs(TIMES), OF_DATES),
    "days and times": (pairs(DAYS[:5], TIMES), [*ANY_TYPE, "days_between(a, b)"]),
    "UTC": (zoned("UTC", "UTC"), OF_DATES),
    "one zone": (zoned("America/New_York", "America/New_York"), OF_DATES),
    "two zones": (zoned("America/New_York", "Asia/Kolkata"), OF_DATES),
    "a zone and none": (zoned("America/New_York", None), OF_DATES),
    "written dates": (
        pairs(WRITTEN, [0]),
        [
            *("date(a)", "datetime(a)"),
            *(f'{name}(a, "{format}")' for name in ("date", "datetime") for format in FORMATS),
        ],
    ),
}


@cache
def fitted(family):
    table, formulas = FAMILIES[family]
    script = "\n".join(f"derive f{at} = {formula}" for at, formula in enumerate(formulas))
    return featdsl.run(f"{script}\ndrop a, b", numbered(table)).pipeline


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_of_functions(family, place):
    table = numbered(FAMILIES[family][0])
    if "zone" in family and isinstance(place, SQLite):
        with pytest.raises(featdsl.FeatError, match=r"line \d+, `derive .* no time zones"):
            place.run(fitted(family), table)
    else:
        assert_as_batch(place, fitted(family), table)


def test_no_function_is_left_out():
    nodes = walk(x for family in FAMILIES for x in fitted(family).fitted.formulas)
    tried = {id(node.signature.function) for node in nodes if isinstance(node, Call)}
    untried = {name for name, each in FUNCTIONS.items() if not tried.issuperset(map(id, each))}
    assert untried == {"position", "pick", "bucket", "same", "training"}  # only operators use these


def test_a_value_on_a_learned_edge_stays_in_its_bin(place):
    """With a bin for each training value, a difference in the last bit would move many."""
    formulas = [*(f"{name}(a)" for name in ("log1p", "expm1", "log10")), "a ** 3", "a ** 0.5"]
    script = "".join(f"derive f{at} = {formula}\n" for at, formula in enumerate(formulas))
    table = numbered(pl.DataFrame({"a": [at / 67 for at in range(1, 130)]}))
    assert_as_batch(place, featdsl.run(f"{script}bin f* k=128", table).pipeline, table)
