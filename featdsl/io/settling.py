"""From the evidence of every row to each column's type. What is ambiguous is never guessed."""

from collections.abc import Collection, Mapping

import polars as pl

from featdsl.errors import FeatError, suggest
from featdsl.formulas.to_text import quote
from featdsl.io.conventions import STYLES, Reading, Style
from featdsl.io.evidence import Cell, Evidence, Spelling
from featdsl.io.values import looks_like
from featdsl.names import folded, match_names

TEXT = Spelling(pl.String())
_ROWS_COMPARED, _MOST_LEVELS = 10_000, 500
_PHRASES = {"number": "numbers", "date": "dates", "bool": "true or false"}
_WHEN_EMPTY = {"number": pl.Int64(), "date": pl.Date(), "bool": pl.Boolean()}


def wanted_types(reading: Reading, columns: Collection[str]) -> dict[str, str]:
    """The types that `read` or the training table asks for, by the names that the file uses."""
    names = match_names(reading.types, columns)
    return {found: reading.types[name] for name, found in names.items() if found is not None}


class Settlement:
    """The spelling of each column, and what there is to remember and to say of them."""

    def __init__(self, columns: Mapping[str, Evidence], reading: Reading) -> None:
        self._reading = reading
        self._wanted = wanted_types(reading, columns)
        names = match_names(reading.types, columns)
        if not reading.replay and (absent := [name for name in names if names[name] is None]):
            cause = f"`read` gives a type for `{absent[0]}`, which the data lacks"
            raise FeatError(cause, suggest(absent[0], columns, "columns"))
        self._trained = {names.get(name) or name: x for name, x in reading.styles.items()}
        self._fitting = {name: self._styles_that_fit(name, each) for name, each in columns.items()}
        # A column that can be read in just one style tells how the file was written.
        shown = {name: styles[0] for name, styles in self._fitting.items() if len(styles) == 1}
        self._shown = set(shown.values())
        self._departs = any(self._trained.get(name, x) != x for name, x in shown.items())
        self.styles: dict[str, Style] = {
            name: x for name, x in shown.items() if x not in (Style.BOOL, Style.NESTED)
        }
        self.spellings = {name: self._spelling(name, each) for name, each in columns.items()}
        self.notes: list[str] = []
        self.strays: dict[str, str] = {}  # why a column is text, where that may be a surprise
        for name, evidence in columns.items():
            if self.spellings[name] is TEXT and name not in self._wanted:
                self._explain(name, evidence)

    def _allowed(self, name: str, type: str) -> list[Style]:
        """A later file may have another decimal mark, which shows; its dates may not be swapped."""
        styles, stated = STYLES[type], self._reading.stated_styles
        if self._reading.replay:
            stated = stated | {self._trained.get(name, Style.BOOL)} if type == "date" else set()
        return [style for style in styles if style in stated] or list(styles)

    def _styles_that_fit(self, name: str, evidence: Evidence) -> list[Style]:
        wanted = self._wanted.get(name)
        types = [wanted] if wanted else list(STYLES) if evidence.unquoted else ["date"]
        allowed = [*self._allowed(name, type) for type in types if type in STYLES]
        return [x for x in allowed if x in evidence.dtypes and x not in evidence.misfits]

    def _spelling(self, name: str, evidence: Evidence) -> Spelling:
        styles, wanted = self._fitting[name], self._wanted.get(name, "text")
        if not styles:
            if wanted == "text":
                return TEXT
            if misfit := self._misfit(name, evidence, wanted):
                raise self._unfit(name, wanted, misfit)
            return Spelling(_WHEN_EMPTY[wanted], STYLES[wanted][0])
        style: Style | None = styles[0]
        if len(styles) == 2 and evidence.torn:
            style = self._break_tie(name, styles, evidence.torn)
        return Spelling(evidence.dtypes[style], style) if style else TEXT

    def _break_tie(self, name: str, styles: list[Style], torn: Cell) -> Style | None:
        reading = self._reading
        earlier: list[Collection[Style | None]] = [{self._trained.get(name)}, reading.stated_styles]
        witnesses = [*([] if self._departs else earlier), self._shown, set(self._trained.values())]
        for witness in witnesses:
            if len(named := [style for style in styles if style in witness]) == 1:
                self.styles[name] = named[0]
                return named[0]
        if Style.POINT in styles and "," not in torn.text and Style.COMMA not in self._shown:
            self.styles[name] = Style.POINT
            return Style.POINT
        if reading.replay and name not in self._wanted:
            return None
        if Style.POINT in styles:
            doubt, options = (
                "its mark may be for decimals or for thousands",
                'decimal="," decimal="."',
            )
        else:
            doubt, options = "day or month may come first", "dates=day_first dates=month_first"
        hint = "add " + " or ".join(f"`read {each}`" for each in options.split()) + " to the script"
        if reading.replay:
            hint += " and fit again"
        raise FeatError(f"`{name}` has {torn}, and {doubt}", hint)

    def _misfit(self, name: str, evidence: Evidence, type: str) -> Cell | None:
        """The value that stops the style which gets furthest."""
        cells = [evidence.misfits.get(style) for style in self._allowed(name, type)]
        furthest = max(filter(None, cells), key=lambda x: (str(x.file), x.row), default=None)
        return furthest if all(cells) else None

    def _unfit(self, name: str, type: str, misfit: Cell) -> FeatError:
        order = self._allowed(name, type)
        phrase = _PHRASES[type]
        if type == "date" and len(order) == 1:
            phrase += f" with the {order[0].replace('_', ' ')}"
        if self._reading.replay:
            cause = f"`{name}` held {phrase} in training, but has {misfit}"
            return FeatError(cause, "mend the value, or leave it empty")
        hint = "mend the value, or list it in `missing=[...]`"
        return FeatError(f"`{name}` is to be read as {phrase}, but has {misfit}", hint)

    def _explain(self, name: str, evidence: Evidence) -> None:
        looks = evidence.looks
        type = max(_PHRASES, key=looks.__getitem__)
        if not looks:
            self.strays[name] = f"`{name}` has no values"
        elif 2 * (looks[type] + looks["code"] + looks["amount"]) >= looks.total():
            misfit = self._misfit(name, evidence, type)
            because = f"of {misfit}" if misfit else "its values are in quotes"
            self.strays[name] = f"`{name}` is read as text because {because}"
            self.strays[name] += f"; {_way_out(name, type, misfit)}"
            if not (self._reading.replay or (misfit and looks_like(misfit.text) == "code")):
                self.notes.append(self.strays[name])


def look_alikes(frame: pl.DataFrame) -> list[str]:
    """Notes on levels that differ just in case, outer spaces or Unicode form, near the top."""
    notes = []
    for column in frame.head(_ROWS_COMPARED).get_columns():
        if column.dtype == pl.String and len(levels := column.unique()) <= _MOST_LEVELS:
            first: dict[str, str] = {}
            for level in levels.drop_nulls().sort():
                if (other := first.setdefault(folded(level), level)) != level:
                    notes.append(f"`{column.name}` has {other!a} and {level!a}, which stay apart")
                    break
    return notes


def _way_out(name: str, type: str, misfit: Cell | None) -> str:
    if misfit is None or looks_like(misfit.text) == "code":
        return f"for {_PHRASES[type]}, add `read types={{{quote(name)}: {type}}}`"
    return "mend that, or list it in `read missing=[...]`"
