import polars as pl

from featdsl.formulas import call
from featdsl.plugin import DATES, Add, Column, Edits, Expanding, FeatError, Type, fn

PARTS = (
    *("year", "quarter", "month", "week", "day", "day_of_year", "weekday", "weekend"),
    *("hour", "minute", "second"),
)


class DatePart(Expanding):
    """Replace dates by their parts: `x_year`, `x_month`, ...

    The parts are `year`, `quarter`, `month`, `week` (ISO 8601), `day`, `day_of_year`, `weekday`
    (Monday is 1), `weekend` (an indicator of Saturday and Sunday), `hour`, `minute` and `second`.

    Times are read on the clock of their own zone, or with `tz="America/New_York"` on that one's;
    a time with no zone is then taken as UTC. A date with no time of day is midnight in any zone.
    """

    name = "datepart"
    takes = DATES
    examples = (
        "datepart day",
        "datepart day parts=[quarter, week, day_of_year, weekend] keep_source",
        'datepart day parts=[hour, minute] tz="Asia/Kolkata"',
    )
    parts: tuple[str, ...] = ("year", "month", "day", "weekday")
    tz: str | None = None

    def __post_init__(self) -> None:
        for part in self.parts:
            if part not in PARTS:
                raise FeatError(f"a date has no part `{part}`", f"the parts are {', '.join(PARTS)}")
        if not self.parts or len(set(self.parts)) < len(self.parts):
            raise FeatError("`parts` must name each part once", "write `parts=[year, month]`")
        if self.tz is not None and not _is_zone(self.tz):
            hint = 'give its IANA name in quotes, as in `tz="Europe/Paris"`'
            raise FeatError(f"there is no time zone `{self.tz}`", hint)

    async def fit_column(self, x: Column) -> Edits:
        local = fn.wall_clock(x, self.tz) if self.tz and x.type is not Type.DATE else x
        parts = [
            Add(f"{x.name}_weekend", fn.weekday(local) >= 6, x, indicator=True)
            if part == "weekend"
            else Add(f"{x.name}_{part}", call(part, local), x)
            for part in self.parts
        ]
        return [*self.expand(x, []), *parts]


def _is_zone(name: str) -> bool:
    try:
        pl.Series([0], dtype=pl.Datetime("us", "UTC")).dt.convert_time_zone(name)
    except pl.exceptions.PolarsError, ValueError:
        return False
    return name not in ("", "*")
