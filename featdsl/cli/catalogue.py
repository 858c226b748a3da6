"""`ops` and `plugins`."""

from collections.abc import Iterable, Sequence

from rich.padding import Padding
from rich.table import Table

from featdsl import reference
from featdsl.api import installed
from featdsl.cli.terminal import literal, out, warn_of_broken_plugins
from featdsl.errors import FeatError, raise_all
from featdsl.plugin.registry import Entry


def show_index() -> None:
    registry = installed()
    warn_of_broken_plugins(registry)
    for kind in reference.DESCRIBED:
        out.print(reference.heading(kind), style="bold")
        entries = registry.entries(kind)
        _show_rows((each.name, reference.summary(each) + _credit(each)) for each in entries)


def show_entry(name: str) -> None:
    registry = installed()
    entries = [each for each in registry.entries(*reference.DESCRIBED) if each.name == name]
    for entry in entries or [registry.entry(name, *reference.DESCRIBED)]:
        out.print(literal(reference.usage(entry, registry) + _credit(entry), "bold"))
        if documentation := reference.documentation(entry):
            paragraphs = [" ".join(each.split()) for each in documentation.split("\n\n")]
            out.print(Padding(literal("\n\n".join(paragraphs)), (1, 0, 1, 2), expand=False))
        _show_rows(reference.option_rows(entry))
        _show_rows([example] for example in getattr(entry.provided, "examples", ()))


def show_plugins() -> None:
    registry = installed()
    for package, version in registry.versions.items():
        out.print(literal(f"{package} {version}", "bold"))
        own = [each for each in registry.entries() if each.package == package]
        kinds = {each.called: [e.name for e in own if e.kind is each.kind] for each in own}
        broken = [("broken", registry.broken[package])] if package in registry.broken else []
        _show_rows([*((f"{kind}s", ", ".join(names)) for kind, names in kinds.items()), *broken])
    clashes = {}
    for entry in registry.entries():
        try:
            registry.entry(entry.name, entry.kind)
        except FeatError as error:
            clashes[error.cause] = error
    raise_all(list(clashes.values()))


def _credit(entry: Entry) -> str:
    return "" if entry.package == "featdsl" else f"  [{entry.package}]"


def _show_rows(rows: Iterable[Sequence[str]]) -> None:
    grid = Table.grid(padding=(0, 2))
    for first, *rest in rows:
        grid.add_row(literal(first, "cyan"), *map(literal, rest))
    if grid.row_count:
        out.print(Padding(grid, (0, 0, 1, 2), expand=False))
