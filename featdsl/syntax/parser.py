"""Parsing a script with the Lark grammar."""

from functools import cache
from importlib.util import cache_from_source
from pathlib import Path

from lark import Lark, UnexpectedInput

from featdsl.errors import FeatError, Source, Span
from featdsl.syntax.building import build
from featdsl.syntax.mistakes import explain_mistake
from featdsl.syntax.statements import split_statements
from featdsl.syntax.tree import Statement

MOST_BYTES = 1_000_000
_MOST_ERRORS = 50


@cache
def _parser() -> Lark:
    here = Path(__file__)
    packaged, checked_out = here.with_name("feat.lark"), here.parents[2] / "grammar" / "feat.lark"
    grammar = (packaged if packaged.exists() else checked_out).read_text(encoding="utf-8")
    # Its tables are kept with the bytecode, which is trusted alike, and not in a shared folder.
    tables = str(Path(cache_from_source(__file__)).with_suffix(".lark"))
    return Lark(grammar, start="statement", parser="lalr", propagate_positions=True, cache=tables)


def check_size(size: int, name: str) -> None:
    if size > MOST_BYTES:
        hint = "name many columns at once with a glob or a type, as in `scale :numeric`"
        raise FeatError(f"{name} is larger than the limit of 1 MB for a script", hint)


def parse(source: Source) -> tuple[list[Statement | Span], list[FeatError]]:
    """The statements of a script, and its syntax errors. A faulty statement is just its span."""
    check_size(len(source.text.encode(errors="replace")), source.name)
    statements: list[Statement | Span] = []
    errors: list[FeatError] = []
    for span, fault in split_statements(source):
        try:
            if fault:
                raise fault
            statements.append(_parse_statement(span))
        except FeatError as error:
            statements.append(span)
            errors.append(error)
            if len(errors) == _MOST_ERRORS:
                break
    return statements, errors


def _parse_statement(span: Span) -> Statement:
    try:
        return build(_parser().parse(span.text), span)
    except UnexpectedInput as error:
        raise explain_mistake(error, span) from None
