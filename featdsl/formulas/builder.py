"""What operators write formulas with, beside Python's own operators."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from featdsl.formulas.graph import walk
from featdsl.formulas.nodes import Array, Call, Column, Formula, Opaque, Operand, Part, call
from featdsl.formulas.routines import Routine
from featdsl.formulas.signatures import FUNCTIONS


class _Functions:
    """Every function that scripts have, by its name: `fn.log(x)`, `fn.min(x, 1)`."""

    def __getattr__(self, name: str) -> Callable[..., Formula]:
        if name not in FUNCTIONS:
            raise AttributeError(f"there is no formula function {name!r}")
        return partial(call, name)


fn = _Functions()


def if_else(condition: Formula, then: Operand, otherwise: Operand) -> Formula:
    """`then` where the condition holds, `otherwise` where it fails, missing where it is missing."""
    return call("if", condition, then, otherwise)


def position(x: Formula, levels: Iterable[Any]) -> Formula:
    """Where `x` stands among distinct levels, from 0; missing if it is not among them."""
    return call("position", x, Array(levels))


def pick(index: Formula, values: Iterable[Any]) -> Formula:
    return call("pick", index, Array(values))


def bucket(x: Formula, edges: Iterable[float]) -> Formula:
    """How many of the sorted edges are at most `x`."""
    return call("bucket", x, Array(edges))


def lookup(x: Formula, keys: Iterable[Any], values: Iterable[Any]) -> Formula:
    """The value that stands beside `x`'s key; missing for any other `x`."""
    return pick(position(x, keys), values)


def combine(name: str, terms: Sequence[Formula]) -> Formula:
    """Terms joined by `+`, `and` or `or` in a balanced tree, which stays shallow."""
    if len(terms) == 1:
        return terms[0]
    middle = (len(terms) + 1) // 2
    return call(name, combine(name, terms[:middle]), combine(name, terms[middle:]))


def apply_routine(routine: Routine, args: Sequence[Formula]) -> list[Formula]:
    """A formula for each output of a routine."""
    whole = Opaque(routine, args)
    return [Part(whole, index, type) for index, type in enumerate(routine.types)]


def unanswered(formula: Formula) -> Formula | None:
    """True where a formula is missing because, like `x / 0`, it has no answer, if it can be."""
    nodes = walk([formula], stop=lambda node: isinstance(node, Column))
    failures = [
        combine("and", [node.is_missing(), *(~arg.is_missing() for arg in node.args)])
        for node in nodes
        if isinstance(node, Call) and node.signature.function.partial
    ]
    return formula.is_missing() & combine("or", failures) if failures else None
