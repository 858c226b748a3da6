"""Errors that a user can cause, with the place in the script that caused them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
lazy from difflib import get_close_matches

lazy from rich.cells import cell_len


@dataclass(frozen=True)
class Source:
    """The text of a script, and the name that messages call it by."""

    text: str
    name: str = "<script>"


@dataclass(frozen=True)
class Span:
    """A stretch of a script, as offsets into its text."""

    source: Source = field(repr=False)
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)

    def to(self, last: Span) -> Span:
        return Span(self.source, self.start, last.end)

    def excerpt(self, reach: int = 100) -> str:
        """The source line, with carets under this stretch."""
        line = self.source.text.split("\n")[self.line - 1].replace("\t", " ")
        before, rest = line[: self.column - 1][-reach:], line[self.column - 1 :][:reach]
        carets = "^" * max(1, cell_len(rest[: self.end - self.start]))
        return f"    {before}{rest}\n    {' ' * cell_len(before)}{carets}"


class FeatError(Exception):
    """The base of every error that a script or its data can cause."""

    def __init__(self, cause: str, hint: str | None = None, span: Span | None = None) -> None:
        super().__init__(cause, hint, span)
        self.cause = cause
        self.hint = hint
        self.span = span

    def __str__(self) -> str:
        lines = [self.cause]
        if span := self.span:
            lines = [f"{span.source.name}:{span.line}:{span.column}: {self.cause}", span.excerpt()]
        if self.hint:
            lines.append(f"hint: {self.hint}")
        return "\n".join(lines)


class WrongType(FeatError):
    """Values of one type where another is needed. `columns` names the inputs that held text."""

    def __init__(
        self, cause: str, hint: str | None, span: Span | None = None, columns: Iterable[str] = ()
    ) -> None:
        super().__init__(cause, hint, span)
        self.columns = sorted(columns)


class ScriptErrors(FeatError):
    """Several faults found in one reading of a script. It has the fields of the first."""

    def __init__(self, errors: Sequence[FeatError]) -> None:
        super().__init__(errors[0].cause, errors[0].hint, errors[0].span)
        self.args = (errors,)
        self.errors = errors

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.errors))


def raise_all(errors: Sequence[FeatError]) -> None:
    """Raise the errors, if there are any, in the order of the script."""
    if errors:
        ordered = sorted(errors, key=lambda error: error.span.start if error.span else -1)
        raise ordered[0] if len(ordered) == 1 else ScriptErrors(ordered)


@contextmanager
def located(span: Span | None) -> Iterator[None]:
    """Give this position to any error raised inside that has none yet."""
    try:
        yield
    except FeatError as error:
        error.span = error.span or span
        raise


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names for a message: `a`, `b` and 3 more."""
    names = list(names)
    shown = ", ".join(f"`{name}`" for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that a word is probably a slip for."""
    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(word.casefold(), by_folded, n=1)
    return by_folded[close[0]] if close else None


def suggest(word: str, choices: Iterable[str], called: str = "choices") -> str:
    """A hint for a word that is not among the choices."""
    choices = list(dict.fromkeys(choices))
    if (close := closest(word, choices)) is not None:
        return f"did you mean `{close}`?"
    return f"the {called} are {listing(choices, 24)}" if choices else f"there are no {called} here"


def first_line(error: BaseException) -> str:
    """What a library's error has to say, without the advice that is meant for its own users."""
    said = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return said.partition("\n")[0][:400]
