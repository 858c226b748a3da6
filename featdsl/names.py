"""Matching a column's name as people mean it."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Collection


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def match_name(name: str, names: Collection[str]) -> str | None:
    """The name itself, or the only one that differs just in case, outer spaces or Unicode form."""
    return name if name in names else match_names([name], names)[name]


def match_names(wanted: Collection[str], names: Collection[str]) -> dict[str, str | None]:
    """`match_name` for each. A name serves at most one, and first the one that equals it."""
    present = set(names)
    found: dict[str, str | None] = {name: name if name in present else None for name in wanted}
    if unmatched := {name: folded(name) for name in wanted if name not in present}:
        spare = [(folded(name), name) for name in present.difference(wanted)]
        sought, offered = Counter(unmatched.values()), Counter(key for key, _ in spare)
        alike = {key: name for key, name in spare if sought[key] == offered[key] == 1}
        found |= {name: alike.get(key) for name, key in unmatched.items()}
    return found
