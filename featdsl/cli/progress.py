"""The progress bar."""

lazy from rich.progress import BarColumn, Progress, TextColumn

from featdsl.cli.terminal import err, literal


class ProgressBar:
    """It appears on stderr once there is progress to show, and is wiped when a block ends."""

    def __init__(self) -> None:
        self._bar: Progress | None = None

    def __call__(self, label: str, done: int, total: int) -> None:
        if err.is_terminal and not err.no_color:
            bar = self._bar = self._bar or _started()
            text, count = literal(label[:60]).plain, f"{done:,} of {total:,}"
            bar.update(bar.task_ids[0], description=text, completed=done, total=total, count=count)

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None


def _started() -> Progress:
    label, count = (
        TextColumn("{task.description}", markup=False),
        TextColumn("{task.fields[count]}"),
    )
    bar = Progress(label, BarColumn(), count, console=err, transient=True, redirect_stdout=False)
    bar.add_task("", count="")
    bar.start()
    return bar
