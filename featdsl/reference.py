"""The reference, made from the operators themselves."""

from __future__ import annotations

from featdsl.formulas.signatures import FUNCTIONS
from featdsl.formulas.to_text import literal_text
from featdsl.planner.options import Option, options_of
from featdsl.planner.values import choices, describe
from featdsl.plugin import Model, Operator, Routine
from featdsl.plugin.registry import KINDS, Entry, Registry

DESCRIBED = [kind for kind in KINDS if kind is not Routine]
_WRITTEN_AS = {
    "derive": "derive NAME = FORMULA",
    "filter": "filter FORMULA",
    "target": "target NAME [= FORMULA]",
    "model": "model NAME(PARAMETERS)",
}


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
    implied = ("method", "name", "formula") if entry.name in _WRITTEN_AS else ("method",)
    return [_row(each) for each in options_of(entry.provided).values() if each.name not in implied]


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
        names = sorted(name for name in FUNCTIONS if name.isidentifier())
        hidden = {"and", "if", "in", "negative", "not", "or", "training"}
        text += f"\n\nFunctions: {', '.join(f'`{name}`' for name in names if name not in hidden)}."
    return text
