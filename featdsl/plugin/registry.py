"""Everything that the installed plugins provide, by name."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import entry_points
from inspect import iscoroutinefunction
from typing import Any

import pluggy

from featdsl.errors import FeatError, listing, suggest
from featdsl.formulas import Routine
from featdsl.plugin import hooks
from featdsl.plugin.methods import ImportanceMethod, SelectionMethod
from featdsl.plugin.models import Model
from featdsl.plugin.operators import Operator

LOCAL = "local"  # stands for the package of classes that have none

KINDS: dict[type, tuple[str, str]] = {
    Operator: ("featdsl_operators", "operator"),
    SelectionMethod: ("featdsl_selection_methods", "selection method"),
    ImportanceMethod: ("featdsl_importance_methods", "importance method"),
    Model: ("featdsl_models", "model"),
    Routine: ("featdsl_routines", "routine"),
}


@dataclass(frozen=True)
class Entry:
    kind: type
    provided: Any
    package: str

    @property
    def name(self) -> str:
        return str(self.provided.name)

    @property
    def called(self) -> str:
        return KINDS[self.kind][1]


class Registry:
    def __init__(self) -> None:
        self.versions: dict[str, str] = {}
        self.broken: dict[str, str] = {}  # why each such package could not be loaded
        self._entries: dict[str, list[Entry]] = {}

    def add(self, package: str, version: str, load: Callable[[], object]) -> None:
        """Register a plugin. One that fails is recorded, and harms no other."""
        self.versions[package] = version
        try:
            entries = list(_provided_by(load(), package))
        except Exception as error:
            self.broken[package] = f"{type(error).__name__}: {error}"
        else:
            self._enter(entries)

    def plus(self, *classes: type) -> Registry:
        """A copy that has these classes too, for trying them out before they are packaged."""
        copy = Registry()
        copy.versions, copy.broken = {**self.versions, LOCAL: "0"}, dict(self.broken)
        copy._enter([*self.entries(), *(_entry(each, list(KINDS), LOCAL) for each in classes)])
        return copy

    def add_installed(self) -> None:
        for point in entry_points(group="featdsl"):
            assert point.dist
            self.add(point.dist.name, point.dist.version, point.load)

    def entries(self, *kinds: type) -> list[Entry]:
        every = [*alike for alike in self._entries.values()]
        return [entry for entry in every if entry.kind in (kinds or KINDS)]

    def entry(self, name: str, *kinds: type) -> Entry:
        found = [entry for entry in self._entries.get(name, []) if entry.kind in kinds]
        called = KINDS[kinds[0]][1]
        if len(found) > 1:
            packages = listing(entry.package for entry in found)
            raise FeatError(
                f"the {called} `{name}` is defined by each of {packages}", "uninstall one"
            )
        if not found:
            hint = suggest(name, [entry.name for entry in self.entries(*kinds)], f"{called}s")
            hint += f" (a plugin's {called} needs that plugin installed)"
            for package, reason in self.broken.items():
                hint += f"\nthe plugin `{package}` could not be loaded: {reason}"
            raise FeatError(f"there is no {called} `{name}`", hint)
        return found[0]

    def find[T](self, name: str, kind: type[T]) -> type[T]:
        provided: type[T] = self.entry(name, kind).provided
        return provided

    def _enter(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self._entries.setdefault(entry.name, []).append(entry)


def _provided_by(plugin: object, package: str) -> Iterator[Entry]:
    manager = pluggy.PluginManager("featdsl")  # one each, so that no plugin can disturb another
    manager.add_hookspecs(hooks)
    manager.register(plugin, name=package)
    manager.check_pending()  # a misspelt hook would otherwise be ignored in silence
    if not manager.get_hookcallers(plugin):
        raise TypeError("it has no function marked `@hookimpl`")
    for kind, (hook, _) in KINDS.items():
        for provided in getattr(manager.hook, hook)():
            yield from (_entry(each, [kind], package) for each in provided)


def _entry(provided: object, kinds: list[type], package: str) -> Entry:
    followed = [kind for kind in kinds if isinstance(provided, type) and issubclass(provided, kind)]
    if not followed:
        raise TypeError(f"{provided!r} is no subclass of {listing(k.__name__ for k in kinds)}")
    if not isinstance(getattr(provided, "name", None), str):
        raise TypeError(f"{provided!r} has no `name`")
    if followed[0] is Operator:
        for method in ("fit", "fit_column"):
            if hasattr(provided, method) and not iscoroutinefunction(getattr(provided, method)):
                raise TypeError(f"`{method}` of {provided!r} must be an `async def`")
    return Entry(followed[0], provided, package)
