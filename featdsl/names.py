"""Matching a column's name as people mean it."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def match_name(name: str, names: Collection[str]) -> str | None:
    """The name itself, or the only one that differs just in case, outer spaces or Unicode form."""
    if name in names:
        return name
    wanted = _folded(name)
    alike = [other for other in names if _folded(other) == wanted]
    return alike[0] if len(alike) == 1 else None
