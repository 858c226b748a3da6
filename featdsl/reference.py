"""The reference, made from the operators themselves. Running this module prints it as a page."""

import sys
from collections.abc import Iterable, Iterator, Sequence

from featdsl import builtin
from featdsl.formulas.to_text import literal_text
from featdsl.planner.arguments import SCRIPT_FUNCTIONS
from featdsl.planner.options import Option, options_of
from featdsl.planner.values import choices, describe
from featdsl.plugin import Model, Operator, Routine
from featdsl.plugin.registry import KINDS, Entry, Registry
from featdsl.version import __version__

DESCRIBED = [kind for kind in KINDS if kind is not Routine]
_WRITTEN_AS = {
    "derive": "derive NAME = FORMULA",
    "filter": "filter FORMULA",
    "target": "target NAME [= FORMULA]",
    "group": "group COL",
    "time": "time COL",
    "rename": "rename COL to=NAME",
    "model": "model NAME(PARAMETERS)",
}
_OPENING = """\
<!-- Generated from the docstrings by `python -m featdsl.reference > docs/operators.md`. -->

# Operators, methods and models

Everything that is built in. `featdsl ops NAME` shows the same entries, and those of plugins.
[The language](language.md) has the syntax, and the rules that all operators share.
[Selection and importance](selection.md) explains `model=`, `metric=`, `on=` and `cv=`."""


def summary(entry: Entry) -> str:
    return " ".join(entry.provided.documentation().split("\n\n")[0].split())


def usage(entry: Entry, registry: Registry) -> str:
    if entry.kind is Model:
        return f"model={entry.name}(PARAMETERS)"
    if entry.kind is not Operator:
        return f"{'importance' if 'importance' in entry.called else 'select'} {entry.name}"
    words = [entry.name, *(["COLS"] if entry.provided.takes_columns else [])]
    if method := options_of(entry.provided).get("method"):
        plugged = registry.entries(*method.method_kinds) if method.method_kinds else []
        names = "|".join(choices(method.annotation) or [each.name for each in plugged])
        written = f"with {names}" if entry.provided.takes_columns else names
        words.append(written if method.required else f"[{written}]")
    return _WRITTEN_AS.get(entry.name, " ".join(words))


def option_rows(entry: Entry) -> list[tuple[str, str, str]]:
    """Each option, what it takes, and its default."""
    return [_row(each) for each in options_of(entry.provided).values() if each.is_named]


def _row(option: Option) -> tuple[str, str, str]:
    if option.is_flag:
        return option.name, "a flag", ""
    return f"{option.name}=", describe(option.annotation), _default(option)


def _default(option: Option) -> str:
    value = option.default
    if option.required:
        return "required"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(str, value))}]" if value else ""
    return "" if value is None else value if isinstance(value, str) else literal_text(value)


def documentation(entry: Entry) -> str:
    text: str = entry.provided.documentation()
    if entry.name == "derive":
        for family, names in SCRIPT_FUNCTIONS.items():
            text += f"\n\n{family}: {', '.join(f'`{name}`' for name in names.split())}."
    return text


def heading(kind: type) -> str:
    return f"{KINDS[kind][1].capitalize()}s"


def page() -> str:
    """The reference of the built-ins in Markdown, whatever plugins are installed."""
    registry = Registry()
    registry.add("featdsl", __version__, lambda: builtin)
    assert not registry.broken, registry.broken
    contents = [(heading(kind), _links(registry.entries(kind))) for kind in DESCRIBED]
    parts = [_OPENING, _table(("Kind", "Names"), contents)]
    for kind in DESCRIBED:
        parts.append(f"## {heading(kind)}")
        parts += [*_section(entry, registry) for entry in registry.entries(kind)]
    return "\n\n".join(parts) + "\n"


def _links(entries: Iterable[Entry]) -> str:
    return ", ".join(f"[{entry.name}](#{entry.name})" for entry in entries)


def _section(entry: Entry, registry: Registry) -> Iterator[str]:
    yield f"### {entry.name}"
    if entry.kind is Operator:
        yield f"```text\n{usage(entry, registry)}\n```"
    yield documentation(entry)
    if entry.kind is Model:
        paths = filter(None, (entry.provided.classifier, entry.provided.regressor))
        yield f"Parameters: those of {' or '.join(f'`{path}`' for path in paths)}."
    if options := option_rows(entry):
        rows = [(f"`{name}`", takes, default) for name, takes, default in options]
        yield _table(("Option", "Takes", "Default"), rows)
    if examples := getattr(entry.provided, "examples", ()):
        yield "\n".join(["```text", *examples, "```"])


def _table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [titles, ["---"] * len(titles), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


if __name__ == "__main__":
    sys.stdout.buffer.write(page().encode())
