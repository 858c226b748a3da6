"""The `featdsl` command."""

from __future__ import annotations

import sys

from featdsl.errors import FeatError


def main() -> None:
    from featdsl.cli.commands import app

    try:
        app()
    except FeatError as error:
        from featdsl.cli.terminal import show_error

        show_error(error)
        sys.exit(1)
