"""Reading one row as a batch would be read. An exported module gets a copy of what it uses."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from math import isfinite
from typing import Any
from zoneinfo import ZoneInfo

from featdsl.errors import FeatError
from featdsl.formulas.runtime import (
    SPACES,
    TRUTHS,
    midnight,
    pinned,
    read_datetime,
    read_number,
    to_text,
)
from featdsl.names import match_names

ISO_8601 = re.compile(
    r"(?P<year>[0-9]{4})-(?P<month>[0-9]{1,2})-(?P<day>[0-9]{1,2})"
    r"([T ](?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{1,2})"
    r"(:(?P<second>[0-9]{1,2})(?P<fraction>[.][0-9]+)?)?)?"
)


@lru_cache(maxsize=256)
def keys_for(names: tuple[str, ...], keys: tuple[Any, ...]) -> tuple[str | None, ...]:
    """The row's key for each input: its very name, or else a spare key that is like it."""
    found = match_names(names, [key for key in keys if isinstance(key, str)])
    return tuple(found[name] for name in names)


def renamed(row: Any, needed: tuple[str, ...], optional: tuple[str, ...] = ()) -> dict[str, Any]:
    """A row whose keys are just the names of the inputs."""
    if not hasattr(row, "keys"):
        raise FeatError(f"a {type(row).__name__} is not a row", "pass a dict") from None
    names = needed + optional
    pairs = zip(names, keys_for(names, tuple(row.keys())), strict=True)
    found = {name: row[key] for name, key in pairs if key is not None}
    if absent := ", ".join(f"`{name}`" for name in needed if name not in found):
        cause = f"the pipeline needs {absent}, which the row lacks"
        raise FeatError(cause, "add it, even if None") from None
    return found


def labels(
    row: Mapping[str, Any], needed: tuple[str, ...], optional: tuple[str, ...]
) -> dict[str, Any] | None:
    """The inputs that only the target needs, if the row has them all."""
    if len(row) == len(needed):
        return None
    keys = keys_for(needed + optional, tuple(row.keys()))[len(needed) :]
    found = {name: row[key] for name, key in zip(optional, keys, strict=True) if key is not None}
    return found if len(found) == len(optional) else None


def as_any(value: Any, name: str) -> Any:
    """A value of NumPy or pandas as Python's own, with every kind of missing as None."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if type(value).__module__ == "numpy" and value.ndim == 0:
        value = (value.astype("datetime64[us]") if value.dtype.kind == "M" else value).item()
    if isinstance(value, Decimal):
        value = int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, int) and value.bit_length() > 127:
        raise FeatError(f"`{name}` cannot hold a number of {value.bit_length()} bits", "mend it")
    return None if isinstance(value, float) and not isfinite(value) else value


def wrong_type(value: Any, name: str, kind: str) -> FeatError:
    cause = f"`{name}` held {kind} in training, and cannot hold `{value}`"
    return FeatError(cause, "mend the value, or fit again on data of the new type")


def as_float(value: Any, name: str) -> float | None:
    if value is None or (value := as_any(value, name)) is None:
        return None
    if isinstance(value, (int, float)):
        return float(value)
    if isinstance(value, str) and isfinite(number := read_number(value)):
        return number
    raise wrong_type(value, name, "numbers")


def as_int(value: Any, name: str) -> float | None:
    """Whole numbers in training are no reason to refuse, or to round, a fraction later."""
    if value is None or (value := as_any(value, name)) is None:
        return None
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 2**64 else value
    if isinstance(value, int):
        return int(value)
    if isinstance(value, str) and re.fullmatch("[+-]?[0-9]{1,38}", value.strip(SPACES)):
        return int(value)
    raise wrong_type(value, name, "numbers")


def as_text(value: Any, name: str) -> str | None:
    if (value := as_any(value, name)) is None or isinstance(value, str):
        return value
    if isinstance(value, (int, float, date)):
        return to_text(value)
    raise wrong_type(value, name, "text")


def as_bool(value: Any, name: str) -> bool | None:
    if (value := as_any(value, name)) is None:
        return None
    word = to_text(value) if isinstance(value, (int, float)) else value
    if isinstance(word, str) and (word := word.strip(SPACES).lower()) in TRUTHS:
        return TRUTHS[word]
    raise wrong_type(value, name, "true or false")


def as_date(value: Any, name: str) -> date | None:
    moment = as_any(value, name)
    if isinstance(moment, datetime):
        return moment.date()
    if isinstance(moment, str) and ":" in moment:
        raise wrong_type(value, name, "dates")
    moment = as_datetime(moment, name)
    return moment and moment.date()


def as_datetime(value: Any, name: str, zone: str | None = None) -> datetime | None:
    """A time keeps its instant where both it and training have a zone, and else its clock."""
    if (value := as_any(value, name)) is None:
        return None
    moment = read_datetime(value, ISO_8601) if isinstance(value, str) else value
    if not isinstance(moment, date):
        raise wrong_type(value, name, "dates")
    if not isinstance(moment, datetime):
        moment = midnight(moment)
    moment = datetime.combine(moment.date(), moment.timetz())  # not a subclass, such as pandas'
    if zone is None:
        return moment.replace(tzinfo=None)
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=ZoneInfo(zone))
        if moment.replace(fold=0).utcoffset() != moment.replace(fold=1).utcoffset():
            raise wrong_type(value, name, f"times in {zone}")  # its clocks skip or repeat this one
    return pinned(moment, zone)


def shown(value: Any) -> str:
    return "" if value is None else f": `{value}`"


def whole(value: float | None, name: str, least: int, most: int) -> int | None:
    """An output that was a whole number in training."""
    if value is None:
        return None
    if value % 1 or not least <= value <= most:
        raise wrong_type(value, name, f"whole numbers from {least} to {most}")
    return int(value)
