"""The function table: each formula function's type rule, beside its forms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cache

import polars as pl

from featdsl.errors import FeatError, counted, suggest
from featdsl.formulas.forms import Form, SqlForm
from featdsl.formulas.types import Type, common_type, phrase


class Slot(Enum):
    """A parameter that is not simply a value of one type."""

    SAME = "any type, provided that all such arguments have one in common"
    TABLE = "an array; it counts as SAME and reaches the forms as a Series"
    SETTING = "a literal; it reaches the forms as a Python value"


class Missing(Enum):
    """When a function's result is missing, apart from where it is `partial`."""

    WITH_ANY = "whenever an argument is; so its row form is never given None"
    AT_MOST_WITH_ANY = "never unless an argument is"
    WITH_ALL = "when every argument is"
    NEVER = "never"
    NOT_FOUND = "when its table has no entry"


@dataclass(frozen=True)
class Function:
    """One overload of a formula function. Its three forms must give the same values."""

    name: str
    takes: tuple[Type | Slot, ...]
    gives: Type | Slot
    polars: Callable[..., pl.Expr]
    row: Form
    sql: SqlForm
    missing: Missing = Missing.WITH_ANY
    variadic: bool = False  # the last parameter repeats
    partial: bool = False  # present arguments may have no answer, which gives missing
    spreads: bool = False  # NaN or infinity in gives NaN or infinity out, so one guard will do

    def slots(self, count: int) -> tuple[Type | Slot, ...] | None:
        extra = count - len(self.takes)
        if extra == 0 or (extra > 0 and self.variadic):
            return self.takes + self.takes[-1:] * extra
        return None


@dataclass(frozen=True)
class Signature:
    """An overload as it applies to arguments of certain types."""

    function: Function
    slots: tuple[Type | Slot, ...]
    wants: tuple[Type, ...]  # what each argument is widened to
    gives: Type


FUNCTIONS: dict[str, list[Function]] = {}


def define(*functions: Function) -> None:
    """Add overloads to the table. The first one that fits a call is used."""
    for function in functions:
        FUNCTIONS.setdefault(function.name, []).append(function)


@cache
def resolve(name: str, types: tuple[Type, ...]) -> Signature:
    if name not in FUNCTIONS:
        words = sorted(word for word in FUNCTIONS if word.isidentifier())
        raise FeatError(f"there is no function `{name}`", suggest(name, words, "functions"))
    for function in FUNCTIONS[name]:
        if signature := _match(function, types):
            return signature
    raise _mismatch(name, types)


def _match(function: Function, types: tuple[Type, ...]) -> Signature | None:
    slots = function.slots(len(types))
    if slots is None:
        return None
    pairs = list(zip(types, slots, strict=True))
    alike = [given for given, slot in pairs if slot in (Slot.SAME, Slot.TABLE)]
    same = common_type(alike or [Type.ANY])
    if same is None or (same is Type.OTHER and len(alike) > 1):
        return None
    wants = tuple(
        slot if isinstance(slot, Type) else given if slot is Slot.SETTING else same
        for given, slot in pairs
    )
    if not all(map(Type.fits, types, wants, strict=True)):
        return None
    gives = function.gives if isinstance(function.gives, Type) else same
    return Signature(function, slots, wants, gives)


def _mismatch(name: str, types: Sequence[Type]) -> FeatError:
    overloads = FUNCTIONS[name]
    fitting = [slots for function in overloads if (slots := function.slots(len(types)))]
    if not fitting:
        counts = sorted({len(function.takes) for function in overloads})
        takes = " or ".join([*map(str, counts[:-1]), counted(counts[-1], "argument")])
        more = " or more" if overloads[0].variadic else ""
        return FeatError(
            f"`{name}` takes {takes}{more}, not {len(types)}", "separate arguments with commas"
        )
    for place, given in enumerate(types):
        wanted = [slot for slots in fitting if isinstance(slot := slots[place], Type)]
        if len(wanted) == len(fitting) and not any(map(given.fits, wanted)):
            cause = f"`{name}` needs {phrase(each.kind for each in wanted)}, not {given.phrase}"
            return FeatError(cause, _mend(name, given, wanted[0]))
    conditions = {place for place, slot in enumerate(fitting[0]) if slot is Type.BOOL}
    mixed = dict.fromkeys(each.phrase for at, each in enumerate(types) if at not in conditions)
    return FeatError(
        f"`{name}` cannot mix {' and '.join(mixed)}",
        "text goes in quotes and numbers do not; `cast` changes a column's type",
    )


def _mend(name: str, given: Type, wanted: Type) -> str:
    if wanted is Type.BOOL:
        return "compare it with something, as in `x > 0`"
    if name == "+" and given is Type.TEXT:
        return "`concat(a, b)` joins text"
    if given.fits(Type.DATETIME):
        return "`days_between(a, b)` turns two dates into a number"
    return "`cast` changes a column's type"
