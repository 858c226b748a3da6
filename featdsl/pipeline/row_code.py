"""A fitted pipeline as the source of one Python function, from a dict to a dict."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from featdsl.engine.outputs import Check, Output
from featdsl.engine.rows import EVERY_ROW
from featdsl.formulas import Column, Formula, Input, Literal, Type
from featdsl.formulas.forms import Term
from featdsl.formulas.graph import untouched, walk
from featdsl.formulas.naming import owners
from featdsl.formulas.nodes import Call
from featdsl.formulas.signatures import Slot
from featdsl.formulas.to_python import Statements, collection
from featdsl.formulas.types import type_of
from featdsl.pipeline.fitted import Fitted

FUNCTION = "transform_row"

# When an input needs a closer look. The usual value costs no call.
_UNUSUAL = {
    Type.FLOAT: "type({0}) is not float or not isfinite({0})",
    Type.INT: "type({0}) is not int or {0}.bit_length() > 64",
    Type.TEXT: "type({0}) is not str",
    Type.BOOL: "type({0}) is not bool",
    Type.DATE: "type({0}) is not date",
}


@dataclass(frozen=True)
class _Indicator:
    """An output that is 1 where a formula has a certain value, and else 0."""

    of: Formula
    at: int


class RowCode(Statements):
    """The function, and the constants that it reads.

    Its result starts as a copy of a blank row, so a one-hot column costs one assignment however
    many levels it has.
    """

    def __init__(self, fitted: Fitted) -> None:
        self._program, self._unlabelled = fitted.program, fitted.unlabelled
        outputs = self._program.outputs
        self._indicators = {each.name: found for each in outputs if (found := _indicator(each))}
        roots = [
            self._program.rows,
            *(*each.formulas for each in _fatal(self._program.checks)),
        ]
        roots += [each.formula for each in outputs if each.name not in self._indicators]
        roots += {each.of.key: each.of for each in self._indicators.values()}.values()
        super().__init__(roots)
        self._owners = owners(walk(self._program.formulas))  # the roots go around indicators
        self._inexact = _as_given(roots)
        self._variables: dict[str, str] = {}

    def source(self) -> str:
        program, unlabelled = self._program, self._unlabelled
        needed = dict.fromkeys(each.name for each in unlabelled.inputs)
        optional = [each.name for each in program.inputs if each.name not in needed]
        blank = {
            each.name: 0 if each.name in self._indicators else None for each in program.outputs
        }
        constants = {"INPUTS": collection(tuple(needed))}
        if optional:
            constants["TARGET_INPUTS"] = collection(tuple(optional))
        names = ", ".join(constants)
        constants["BLANK"] = collection(blank)

        if needed:
            self.lines += ["try:", *_indented(self._fetch(list(needed)))]
            self.lines += [
                "except (LookupError, TypeError):",
                f"    return {FUNCTION}(renamed(row, {names}))",
            ]
        for each in unlabelled.inputs:
            self._terms[each.key] = self._input(each)
        if program.rows.key != EVERY_ROW.key:
            self.say(f"if not {self.value(program.rows, Type.BOOL)}: return None")
        self.lines += ["", "out = BLANK.copy()"]
        always = unlabelled if optional else program
        self._write(always.outputs, always.checks)
        if optional:
            self._write_target(optional)
        constants |= {name: code for code, name in self.hoisted.items()}
        return "\n".join(
            [
                *(f"{name} = {code}" for name, code in constants.items()),
                f"\n\ndef {FUNCTION}(row):",
                '    """The features of one row, as a dict; None if the pipeline drops it."""',
                *_indented([*self.lines, "return out"]),
                "",
            ]
        )

    def _write_target(self, inputs: Sequence[str]) -> None:
        kept, checked = self._unlabelled.outputs, self._unlabelled.checks
        (target,) = set(self._program.outputs).difference(kept)
        self.lines.append("")
        self.say("row = labels(row, INPUTS, TARGET_INPUTS)")
        self.say(f"if row is None:\n del out[{target.name!r}]\n return out")
        self.lines += self._fetch(inputs)
        self._write([target], [each for each in self._program.checks if each not in checked])

    def _fetch(self, names: Sequence[str]) -> list[str]:
        self._variables |= {name: self._names.fresh(name) for name in names}
        return [f"{self._variables[name]} = row[{name!r}]" for name in names]

    def _input(self, node: Input) -> Term:
        name = self._variables[node.name]
        read = f"{name} = {_reading(name, node.type, node.name, node.zone)}"
        unusual = _UNUSUAL.get(node.type)
        self.say(f"if {unusual.format(name)}: {read}" if unusual else read)
        return Term(name, node.type, node.zone, guards=(name,))

    def _checked(self, term: Term, wanted: Type, node: Formula) -> str:
        return _reading(term.code, wanted, min(node.origins, default=""), None)

    def _write(self, outputs: Sequence[Output], checks: Sequence[Check]) -> None:
        for check in _fatal(checks):
            condition, *shown = [self.value(each) for each in check.formulas]
            cause = repr(f"the row has {check.what}") + "".join(f" + shown({x})" for x in shown)
            self.say(f"if {condition}: raise FeatError({cause}, {check.hint!r})")
        families: defaultdict[bytes, list[Output]] = defaultdict(list)
        for output in outputs:
            if indicator := self._indicators.get(output.name):
                families[indicator.of.key].append(output)
            else:
                self.say(f"out[{output.name!r}] = {self._result(output)}")
        for family in families.values():
            self._write_indicators(family)

    def _write_indicators(self, family: Sequence[Output]) -> None:
        level = self._named(self.value(self._indicators[family[0].name].of))
        tables: list[dict[int, str]] = [{}]  # more than one only if an indicator was copied
        for output in family:
            at = self._indicators[output.name].at
            if at in tables[-1]:
                tables.append({})
            tables[-1][at] = output.name
        for table in tables:
            columns = self.hoist("columns", collection(table))
            self.say(f"if {level} in {columns}: out[{columns}[{level}]] = 1")

    def _result(self, output: Output) -> str:
        formula, wanted = output.formula, type_of(output.dtype)
        term = self.value(formula, wanted if formula.type.fits(wanted) else None)
        source = untouched(formula)
        if source is not None and (wanted is Type.FLOAT or output.dtype.is_decimal()):
            given = f"row[{source.name!r}]"  # even NaN comes out as it went in
            kind = "Decimal" if output.dtype.is_decimal() else "float"
            return f"{given} if type({given}) is {kind} else {term}"
        if output.dtype.is_integer() and (formula.key in self._inexact or term.type is Type.FLOAT):
            least, most = _limits(output.dtype)
            return f"whole({term}, {output.name!r}, {least}, {most})"
        if zone := formula.zone:
            return f"{term} and {term.code}.astimezone(ZoneInfo({zone!r}))"
        return str(term)


def _reading(code: str, type: Type, name: str, zone: str | None) -> str:
    reader = "any" if type is Type.OTHER else type.value
    return f"as_{reader}({code}, {name!r}{f', {zone!r}' if zone else ''})"


def _limits(dtype: pl.DataType) -> tuple[int, int]:
    bits = int(str(dtype).partition("Int")[2])
    return (
        (0, 2**bits - 1)
        if dtype.is_unsigned_integer()
        else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
    )


def _fatal(checks: Sequence[Check]) -> list[Check]:
    return [check for check in checks if check.fatal]


def _indented(lines: Sequence[str]) -> list[str]:
    return [line and f"    {line}" for line in lines]


def _indicator(output: Output) -> _Indicator | None:
    node = output.formula
    while isinstance(node, Column):
        node = node.args[0]
    if not (output.dtype.is_integer() and isinstance(node, Call) and node.name == "same"):
        return None
    of, at = node.args
    if of.type is Type.INT and isinstance(at, Literal) and type(at.value) is int:
        return _Indicator(of, at.value)
    return None


def _as_given(roots: Sequence[Formula]) -> set[bytes]:
    """The integers that come from an input, and so may be fractions or out of range after all."""
    found: set[bytes] = set()
    for node in walk(roots):
        looks_up = isinstance(node, Call) and Slot.TABLE in node.signature.slots
        inherits = not looks_up and any(arg.key in found for arg in node.args)
        if node.type in (Type.INT, Type.ANY) and (isinstance(node, Input) or inherits):
            found.add(node.key)
    return found
