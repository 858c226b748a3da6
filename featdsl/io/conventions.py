"""How a text file is to be read."""

from __future__ import annotations

from msgspec import Struct


class Reading(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a `read` statement or a training file has settled. Pipelines remember it."""
