"""Formulas: typed, immutable graphs that Python's operators build."""

import math
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from hashlib import blake2b
from typing import Any, NoReturn

import polars as pl

from featdsl.errors import FeatError
from featdsl.formulas.routines import Routine
from featdsl.formulas.signatures import Slot, resolve
from featdsl.formulas.types import Scalar, Type, finite, type_of, zone_of

type Operand = Formula | Scalar
type _Binary = Callable[[Formula, Operand], Formula]

_DATES = frozenset([Type.DATE, Type.DATETIME])
_MOST_ARGUMENTS = 32  # the parsers of Python and of the databases have limits


def _operator(name: str) -> _Binary:
    return lambda self, other: call(name, self, other)


def _reflected(name: str) -> _Binary:
    return lambda self, other: call(name, other, self)


class Formula:
    """A value for each row. NaN and infinity never come out of one: they are missing.

    `key` is a digest of the whole graph below, so equal work is recognised wherever it is built.
    `origins` names the inputs that the value was computed or learned from.
    """

    __slots__ = ("args", "key", "origins", "type", "zone")
    __array_ufunc__ = None  # so that `numpy.float64(2) * formula` comes to `__rmul__`

    def __init__(self, type: Type, identity: str | bytes, args: Sequence[Formula] = ()) -> None:
        self.type = type
        self.args = tuple(args)
        self.zone: str | None = None
        self.origins: frozenset[str] = frozenset()
        own = identity if isinstance(identity, bytes) else identity.encode(errors="replace")
        self.key: bytes = blake2b(own + b"".join([a.key for a in args]), digest_size=16).digest()
        if sources := [arg.origins for arg in args if arg.origins]:
            self.origins = sources[0] if len(sources) == 1 else frozenset().union(*sources)
        if type is Type.DATETIME:
            self.zone = next((arg.zone for arg in args if arg.zone), None)

    def over(self, args: Sequence[Formula]) -> Formula:
        """The same node with other arguments."""
        return self

    __add__, __radd__ = _operator("+"), _reflected("+")
    __sub__, __rsub__ = _operator("-"), _reflected("-")
    __mul__, __rmul__ = _operator("*"), _reflected("*")
    __truediv__, __rtruediv__ = _operator("/"), _reflected("/")
    __floordiv__, __rfloordiv__ = _operator("//"), _reflected("//")
    __mod__, __rmod__ = _operator("%"), _reflected("%")
    __pow__, __rpow__ = _operator("**"), _reflected("**")
    __and__, __or__ = _operator("and"), _operator("or")
    __lt__, __le__, __gt__, __ge__ = map(_operator, ("<", "<=", ">", ">="))
    __eq__: _Binary = _operator("==")  # type: ignore[assignment]
    __ne__: _Binary = _operator("!=")  # type: ignore[assignment]
    __hash__ = object.__hash__

    def __neg__(self) -> Formula:
        return call("negative", self)

    def __abs__(self) -> Formula:
        return call("abs", self)

    def __invert__(self) -> Formula:
        return call("not", self)

    def __bool__(self) -> NoReturn:
        raise TypeError("a formula has no single truth value; use `&`, `|`, `~` or `if_else`")

    def is_missing(self) -> Formula:
        return call("is_missing", self)

    def fill_missing(self, value: Operand) -> Formula:
        return call("coalesce", self, value)


class Input(Formula):
    """A column of the table as it arrives."""

    __slots__ = ("dtype", "name")

    def __init__(self, name: str, dtype: pl.DataType) -> None:
        super().__init__(type_of(dtype), f"input {dtype} {name}")
        self.name, self.dtype = name, dtype
        self.origins = frozenset([name])
        self.zone = zone_of(dtype)


class Literal(Formula):
    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        if hasattr(value, "item"):  # a NumPy scalar
            value = value.item()
        if isinstance(value, int) and not -(2**63) <= value < 2**64:
            value = float(str(value))
        if isinstance(value, float) and not math.isfinite(value):
            value = None
        if type(value) not in _LITERAL_TYPES:
            raise TypeError(f"a formula cannot hold {value!r}")
        super().__init__(_LITERAL_TYPES[type(value)], f"literal {value!r}")
        self.value: Scalar = value
        if isinstance(value, datetime) and value.tzinfo:
            self.zone = getattr(value.tzinfo, "key", "UTC")


_LITERAL_TYPES: dict[type, Type] = {
    type(None): Type.ANY,
    bool: Type.BOOL,
    int: Type.INT,
    float: Type.FLOAT,
    str: Type.TEXT,
    date: Type.DATE,
    datetime: Type.DATETIME,
}


class Array(Formula):
    """A constant list, such as learned levels: the table of `position`, `pick` or `in`."""

    __slots__ = ("values",)

    def __init__(self, values: Iterable[Any]) -> None:
        values = values if isinstance(values, pl.Series) else pl.Series(values, strict=False)
        if values.dtype.is_float():
            values = finite(values.cast(pl.Float64))
        content = values.to_frame().hash_rows().to_numpy().tobytes()  # `hash` would run a query
        super().__init__(type_of(values.dtype), f"array {values.dtype}".encode() + content)
        self.values = values.alias("")
        self.zone = zone_of(values.dtype)


class Call(Formula):
    __slots__ = ("name", "signature")

    def __init__(self, name: str, args: Sequence[Formula]) -> None:
        self.name = name
        self.signature = resolve(name, tuple([arg.type for arg in args]))
        for arg, slot in zip(args, self.signature.slots, strict=True):
            if isinstance(arg, Array) != (slot is Slot.TABLE):
                wanted = "a list" if slot is Slot.TABLE else "single values"
                raise FeatError(f"`{name}` needs {wanted} here", "a list is written `[1, 2]`")
            if slot is Slot.SETTING and not isinstance(arg, Literal):
                raise FeatError(f"`{name}` needs a fixed value here", "write the value itself")
        super().__init__(self.signature.gives, f"call {name}", args)
        if name == "wall_clock":
            self.zone = None

    def over(self, args: Sequence[Formula]) -> Formula:
        return call(self.name, *args)

    def arguments(self, lower: Callable[[Formula, Type], Any]) -> list[Any]:
        """What a form is given: tables and settings as they are, the rest lowered to a type."""
        given: list[Any] = []
        slots, wants = self.signature.slots, self.signature.wants
        for arg, slot, wanted in zip(self.args, slots, wants, strict=True):
            if isinstance(arg, Array):
                values, zone = arg.values, self.args[0].zone
                given.append(values if arg.type is wanted else values.cast(wanted.dtype(zone)))
            elif isinstance(arg, Literal) and slot is Slot.SETTING:
                given.append(arg.value)
            else:
                given.append(lower(arg, wanted))
        return given


class Column(Formula):
    """A named value: one version of a column, as a statement left it."""

    __slots__ = ("line", "name")

    def __init__(
        self, name: str, formula: Formula, line: int = 0, learned_from: Iterable[str] = ()
    ) -> None:
        super().__init__(formula.type, f"column {name}", [formula])
        self.name, self.line = name, line
        if not self.origins.issuperset(learned_from):
            self.origins = self.origins.union(learned_from)

    def over(self, args: Sequence[Formula]) -> Formula:
        return Column(self.name, args[0], self.line, self.origins)


class Opaque(Formula):
    """A routine applied to some formulas. Its outputs are read through `Part`."""

    __slots__ = ("routine",)

    def __init__(self, routine: Routine, args: Sequence[Formula]) -> None:
        super().__init__(Type.OTHER, routine.name.encode() + routine.fingerprint(), args)
        self.routine = routine

    def over(self, args: Sequence[Formula]) -> Formula:
        return Opaque(self.routine, args)


class Part(Formula):
    __slots__ = ("index",)

    def __init__(self, whole: Formula, index: int, type: Type) -> None:
        super().__init__(type, f"part {index}", [whole])
        self.index = index

    def over(self, args: Sequence[Formula]) -> Formula:
        return Part(args[0], self.index, self.type)


def operand(value: Operand) -> Formula:
    return value if isinstance(value, Formula) else Literal(value)


def call(name: str, *operands: Operand) -> Formula:
    """Apply a function of the table, checking its types."""
    args = [operand(each) for each in operands]
    if not _DATES.isdisjoint([arg.type for arg in args]):
        args = _on_one_clock(name, args)
    whole = Call(name, args)
    if len(args) <= _MOST_ARGUMENTS:
        return whole
    # Every variadic function is associative, so a long call can be a tree of short ones.
    middle = len(args) // 2
    return Call(name, [call(name, *args[:middle]), call(name, *args[middle:])])


def _on_one_clock(name: str, args: list[Formula]) -> list[Formula]:
    """Make dates comparable: read quoted ones, and bring different zones together."""
    if name in ("==", "!=", "<", "<=", ">", ">=", "in", "if", "coalesce", "min", "max"):
        args = [_quoted_as_date(arg) for arg in args]
    zones = {arg.zone for arg in args if arg.type in (Type.DATE, Type.DATETIME)}
    if len(zones) < 2:
        return args
    # A time with no zone means the local time of the column that it meets.
    zone = next(arg.zone for arg in args if arg.zone) if None in zones else "UTC"
    return [Call("wall_clock", [arg, Literal(zone)]) if arg.zone else arg for arg in args]


def _quoted_as_date(arg: Formula) -> Formula:
    if isinstance(arg, Literal) and isinstance(arg.value, str):
        return Literal(read_date(arg.value))
    if isinstance(arg, Array) and arg.type is Type.TEXT:
        return Array([read_date(text) for text in arg.values.drop_nulls()])
    return arg


def read_date(text: str) -> date:
    """A date that a script gives in quotes."""
    try:
        return date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text)
    except ValueError:
        raise FeatError(f"`{text}` is not a date", 'write dates as "2024-01-31"') from None
