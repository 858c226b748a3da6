"""Fitting a table to the terminal, so that no number is ever wrapped or cut."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from rich import box
from rich.console import Console, ConsoleOptions, JustifyMethod, RenderResult
from rich.table import Table
from rich.text import Text

_GAP = 3  # between two columns
_NUMBER = re.compile(r"-?[\d.]+(e[-+]?\d+)?")


def is_number(text: Text) -> bool:
    return _NUMBER.fullmatch(text.plain) is not None


@dataclass(frozen=True)
class Strip:
    """One column as it is shown."""

    title: Text
    cells: Sequence[Text]
    side: JustifyMethod = "left"

    @cached_property
    def width(self) -> int:
        return max(each.cell_len for each in [self.title, *self.cells])

    def least(self, room: int) -> int:
        """Only text that takes over half of the room may be folded."""
        whole = [each.cell_len for each in self.cells if self.side == "right" or is_number(each)]
        return max([min(self.width, room // 2), *whole])


def room_left(strips: Sequence[Strip], room: int) -> int:
    """How wide one more column could be."""
    return room - sum(strip.width + _GAP for strip in strips) - _GAP + 1


@dataclass(frozen=True)
class Sheet:
    """Columns that do not fit go on in a table below, which repeats the first `keys` of them."""

    strips: Sequence[Strip]
    caption: str = ""
    row_styles: Mapping[int, str] = field(default_factory=dict)
    keys: int = 1

    def show(self, console: Console) -> None:
        console.print(self, crop=False)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for at, strips in enumerate(self._blocks(options.max_width)):
            if at:
                yield Text()
            yield self._table(strips, options.max_width)
        if self.caption:
            yield Text(self.caption, "table.caption")

    def _blocks(self, room: int) -> Iterator[list[Strip]]:
        keys = list(self.strips[: self.keys])
        block = keys
        for strip in self.strips[self.keys :]:
            if block is not keys and _spare([*block, strip], room) < 0:
                yield block
                block = keys
            block = [*block, strip]
        yield block

    def _table(self, strips: Sequence[Strip], room: int) -> Table:
        table, spare = Table(box=box.SIMPLE_HEAD, show_edge=False), _spare(strips, room)
        for strip in strips:
            extra = min(max(spare, 0), strip.width - strip.least(room))
            spare -= extra
            width = strip.least(room) + extra
            table.add_column(strip.title, justify=strip.side, width=width, overflow="fold")
        table.width = room - spare  # or Rich would squeeze the columns of a very narrow terminal
        for at, row in enumerate(zip(*(strip.cells for strip in strips), strict=True)):
            table.add_row(*row, style=self.row_styles.get(at))
        return table


def _spare(strips: Sequence[Strip], room: int) -> int:
    return room + 1 - sum(strip.least(room) + _GAP for strip in strips)
