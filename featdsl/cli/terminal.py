"""What the terminal shows. Results go to stdout, and all else to stderr."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from featdsl.errors import FeatError, ScriptErrors, counted
lazy from featdsl.cli.tables import FIRST_ROWS, first_rows, result_table
lazy from featdsl.io.writing import discard
lazy from featdsl.pipeline.running import Replayed
lazy from featdsl.planner.results import Outcome, Run
lazy from featdsl.plugin.registry import Registry


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """A reader that has had enough, such as `head`, must not stop the files being written."""
        self.quiet = True
        discard(self.file)


out, err = _Console(highlight=False), _Console(highlight=False, stderr=True)

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def literal(text: str, style: str = "") -> Text:
    """Text from a script or its data, in which neither markup nor escape codes take effect."""
    return Text(_CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text), style)


def tell(message: str, style: str = "dim") -> None:
    err.print(literal(message, style), soft_wrap=True)


def show_text(text: str) -> None:
    out.print(literal(text), soft_wrap=True)


def show_error(error: FeatError) -> None:
    for each in error.errors if isinstance(error, ScriptErrors) else [error]:
        text = literal(f"error: {each}")
        text.highlight_regex(r"^error:|(?m:\^+$)", "bold red")
        text.highlight_regex(r"(?m)^hint:", "bold cyan")
        err.print(text, soft_wrap=True)


def warn_of_broken_plugins(registry: Registry) -> None:
    for package, reason in registry.broken.items():
        tell(f"warning: the plugin `{package}` could not be loaded: {reason}", "yellow")


def show_run(run: Run, results_to_stdout: bool) -> None:
    for note in run.notes:
        tell(note, "")
    for step in run.steps:
        err.print(Text(f"{step.line:>3}  ", "dim") + literal(step.text, "bold"), soft_wrap=True)
        for line in _effects(step):
            tell(f"     {line}")
        for note in step.notes:
            tell(f"     {note}", "yellow")
        for result in step.results:
            console = out if results_to_stdout else err
            console.print(literal(f"\n{result.operator}: {result.title}", "cyan"), soft_wrap=True)
            result_table(result, console).show(console)
            console.print()


def _effects(step: Outcome) -> list[str]:
    effects = {"changed": step.changed, "added": step.added, "removed": step.removed}
    return [f"{verb} {_some(names)}" for verb, names in effects.items() if names]


def _some(names: Sequence[str], most: int = 10) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def show_first_rows(rows: Replayed, called: str) -> None:
    head = rows.head(FIRST_ROWS)
    out.print(f"\n{counted(rows.count(), called)}, {counted(head.width, 'column')}", style="cyan")
    first_rows(head, out).show(out)


@contextmanager
def telling_warnings() -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    for warning in caught:
        tell(f"warning: {warning.message}", "yellow")
