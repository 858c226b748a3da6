"""Formulas: what a script is fitted to, and what every back end reads."""

from featdsl.formulas import functions
from featdsl.formulas.builder import (
    apply_routine,
    bucket,
    combine,
    fn,
    if_else,
    lookup,
    pick,
    position,
)
from featdsl.formulas.nodes import Array, Column, Formula, Input, Literal, Operand, call
from featdsl.formulas.routines import Routine
from featdsl.formulas.types import Kind, Scalar, Type, spell

__all__ = [
    "Array",
    "Column",
    "Formula",
    "Input",
    "Kind",
    "Literal",
    "Operand",
    "Routine",
    "Scalar",
    "Type",
    "apply_routine",
    "bucket",
    "call",
    "combine",
    "fn",
    "functions",
    "if_else",
    "lookup",
    "pick",
    "position",
    "spell",
]
