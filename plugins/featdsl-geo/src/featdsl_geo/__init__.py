"""Great-circle distances for featdsl."""

import math
from typing import Annotated

from msgspec import Meta

from featdsl.plugin import (
    NUMBERS,
    Add,
    Check,
    Columns,
    Edits,
    FeatError,
    Operator,
    fn,
    hookimpl,
    if_else,
)

EARTH_RADIUS_KM = 6371.0088
RADIANS = math.pi / 180


class Distance(Operator):
    """Add the great-circle distance in km from each row's latitude and longitude to a point.

    A latitude beyond 90 degrees gives a missing distance, and the run counts such rows.
    """

    name = "distance"
    takes = NUMBERS
    examples = ("distance x, n to=[48.85, 2.35]",)
    to: tuple[Annotated[float, Meta(ge=-90, le=90)], float]
    as_: str = "distance_km"

    async def fit(self, columns: Columns) -> Edits:
        if len(columns) != 2:
            raise FeatError("`distance` takes two columns", "write `distance lat, lon to=[...]`")
        (lat, lon), (to_lat, to_lon) = columns, self.to
        north = fn.sin((lat - to_lat) * (RADIANS / 2))
        east = fn.sin((lon - to_lon) * (RADIANS / 2))
        haversine = north**2 + fn.cos(lat * RADIANS) * math.cos(to_lat * RADIANS) * east**2
        distance = 2 * EARTH_RADIUS_KM * fn.asin(fn.sqrt(fn.min(haversine, 1)))
        impossible = fn.abs(lat) > 90
        return [
            Add(self.as_, if_else(impossible, None, distance)),
            Check(impossible, f"a latitude beyond 90 degrees in `{lat.name}`", shown=lat),
        ]


@hookimpl
def featdsl_operators() -> list[type[Operator]]:
    return [Distance]
