"""The templates, which escape all that they are given."""

import re
from functools import cache
from itertools import islice
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from featdsl.errors import counted
from featdsl.report import text

_MOST_TOKENS = 150
_TOKEN = re.compile(
    r"""(?P<comment>\#.*) | (?P<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*') | `[^`\n]*`
        | (?P<number>\d[\d_]*(?:\.\d+)?(?:e[-+]?\d+)?(?![\w.])) | [\w.]+ | [\s\S]""",
    re.VERBOSE,
)


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("featdsl.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "alike": text.alike,
        "fitting": text.fitting,
        "cell": text.cell,
        "counted": counted,
        "number": text.number,
        "percent": text.percent,
        "formula": formula,
        "message": message,
        "statement": statement,
    }
    return environment


def message(sentence: str) -> Markup:
    """A note, with what it has in backticks as code."""
    pieces = re.split(r"`([^`]*)`", sentence)
    return Markup().join(
        Markup("<code>{}</code>").format(piece) if at % 2 else piece
        for at, piece in enumerate(pieces)
    )


def statement(source: str) -> Markup:
    """A statement, coloured."""
    operator, *rest = map(_coloured, _TOKEN.finditer(source))
    return Markup("<b>{}</b>").format(operator) + Markup().join(rest)


def formula(source: str) -> Markup:
    """A formula, coloured. Its fractions are rounded, and show in full under the pointer."""
    tokens = list(islice(_TOKEN.finditer(source), _MOST_TOKENS + 1))
    ending = " …" if len(tokens) > _MOST_TOKENS else ""
    return (
        Markup().join(
            Markup('<span class="number" title="{}">{:.6g}</span>').format(
                token[0], float(token[0])
            )
            if "." in (token["number"] or "")
            else _coloured(token)
            for token in tokens[:_MOST_TOKENS]
        )
        + ending
    )


def _coloured(token: re.Match[str]) -> Markup:
    if token.lastgroup is None:
        return escape(token[0])
    return Markup('<span class="{}">{}</span>').format(token.lastgroup, token[0])
