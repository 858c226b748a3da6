"""Turning a value of one type into another."""

import re

from featdsl.formulas.builder import fn, lookup
from featdsl.formulas.nodes import Formula
from featdsl.formulas.runtime import TRUTHS
from featdsl.formulas.types import Kind, Type


def as_kind(x: Formula, wanted: Type, format: str | None = None) -> Formula:
    """`x` as the kind of `wanted`; missing where it has no such reading."""
    match wanted.kind:
        case Kind.TEXT:
            return fn.text(x)
        case Kind.NUMERIC:
            return fn.number(x)
        case Kind.BOOL:
            return lookup(fn.lower(fn.trim(fn.text(x))), list(TRUTHS), list(TRUTHS.values()))
    if format is None:
        return fn.datetime(x) if wanted is Type.DATETIME else fn.date(x)
    has_time = re.search(r"%[-_0]?[HIklMSTRXcs+]", format)
    return (fn.datetime if has_time else fn.date)(fn.text(x), format)
