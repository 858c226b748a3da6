"""Finding where each statement starts and ends, so that one fault does not hide the next."""

import re
from collections.abc import Iterator

from featdsl.errors import FeatError, Source, Span

MOST_NESTED = 100
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_PIECE = re.compile(
    r"""(?P<blank>[^\S\n]+|\#.*) | "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)*' | `[^`\n]*`
        | [^][(){}"'`\#,;\s]+ | [\s\S]""",
    re.VERBOSE,
)


def split_statements(source: Source) -> Iterator[tuple[Span, FeatError | None]]:
    """Each statement, with the fault in its brackets or quotes if it has one."""
    position = 0
    while position < len(source.text):
        try:
            span, position = _next_statement(source, position)
        except FeatError as error:
            assert error.span
            line_end = source.text.find("\n", error.span.start)
            start, position = position, len(source.text) if line_end < 0 else line_end
            yield Span(source, start, position), error
        else:
            if span:
                yield span, None


def _next_statement(source: Source, position: int) -> tuple[Span | None, int]:
    opened: list[Span] = []
    start, end, last = None, position, ""
    for piece in _PIECE.finditer(source.text, position):
        text, position = piece.group(), piece.end()
        if piece["blank"] or (text == "\n" and (opened or last == ",")):
            continue
        if text in (";", "\n"):
            break
        start, end, last = piece.start() if start is None else start, position, text
        if len(text) == 1:
            _match_brackets(Span(source, piece.start(), end), opened)
    if opened:
        raise _unclosed(opened[-1])
    return None if start is None else Span(source, start, end), position


def _match_brackets(mark: Span, opened: list[Span]) -> None:
    if mark.text in _CLOSERS:
        opened.append(mark)
        if len(opened) > MOST_NESTED:
            cause = f"brackets nest deeper than the limit of {MOST_NESTED}"
            raise FeatError(cause, "name the inner parts with `derive`", mark)
    elif mark.text in _CLOSERS.values():
        if not opened:
            raise FeatError(f"this `{mark.text}` closes nothing", "remove it, or open it", mark)
        if _CLOSERS[opened[-1].text] != mark.text:
            raise _unclosed(opened[-1])
        opened.pop()
    elif mark.text in "\"'`":
        raise FeatError("this quote is never closed", f"add {mark.text} on the same line", mark)


def _unclosed(bracket: Span) -> FeatError:
    hint = f"add the missing `{_CLOSERS[bracket.text]}`"
    return FeatError(f"this `{bracket.text}` is never closed", hint, bracket)
