"""pandas frames to Polars and back, a column at a time. Numbers are not copied on the way in."""

from collections import Counter
from importlib.util import find_spec
from typing import Any

import numpy as np
import polars as pl
lazy import pandas as pd

from featdsl.errors import FeatError, first_line

_ODD_OFFSETS = {4.5: "Asia/Kabul", 5.5: "Asia/Kolkata", 5.75: "Asia/Kathmandu", 6.5: "Asia/Yangon"}


def from_pandas(frame: Any) -> pl.DataFrame:
    names = [_name(label) for label in frame.columns]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise FeatError(f"two columns of the frame are called `{twice[0]}`", "rename one")
    columns = {}
    for name, (_, column) in zip(names, frame.items(), strict=True):
        try:
            columns[name] = _series(column.array)
        except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError) as error:
            cause = f"`{name}`, of type {column.dtype}, cannot be read: {first_line(error)}"
            raise FeatError(cause, "convert the column with `astype`, or leave it out") from error
    return pl.DataFrame(columns, height=len(frame))


def _name(label: Any) -> str:
    levels = label if isinstance(label, tuple) else (label,)
    return "_".join(str(level) for level in levels if level != "")


def _series(values: Any) -> pl.Series:
    arrays = pd.arrays
    if isinstance(values, pd.Categorical):
        levels = _series(values.categories.array)
        codes = pl.Series(values.codes).cast(pl.UInt32, strict=False)  # -1, for missing, is null
        return (levels.cast(pl.Categorical) if levels.dtype == pl.String else levels).gather(codes)
    if isinstance(values, arrays.ArrowExtensionArray):
        return pl.Series(values.__arrow_array__())
    if isinstance(values, arrays.IntegerArray | arrays.FloatingArray | arrays.BooleanArray):
        filled = pl.Series(values.to_numpy(values.dtype.numpy_dtype, na_value=0), nan_to_null=True)
        return filled.set(pl.Series(values.isna()), None)
    if isinstance(values, arrays.DatetimeArray | arrays.TimedeltaArray):
        return _times(values.as_unit("ms") if values.unit == "s" else values)
    if isinstance(values, arrays.PeriodArray | arrays.IntervalArray):
        return pl.Series([None if pd.isna(each) else str(each) for each in values], dtype=pl.String)
    plain = np.asarray(values)
    if plain.dtype.kind in "biuf":
        return pl.Series(plain, nan_to_null=True)
    objects = plain.astype(object)
    objects[pd.isna(plain)] = None
    return _objects(objects.tolist())


def _objects(values: list[Any]) -> pl.Series:
    try:
        column = pl.Series(values)
    except TypeError, OverflowError:
        column = pl.Series(values, strict=False)
    if column.has_nulls() and column.null_count() > sum(each is None for each in values):
        return pl.Series([each if each is None else str(each) for each in values])
    return column.cast(pl.String) if column.dtype == pl.Null else column


def _times(values: Any) -> pl.Series:
    if (zone := getattr(values, "tz", None)) is None:
        return pl.Series(values.to_numpy())
    instants = pl.Series(values.tz_convert(None).to_numpy()).dt.replace_time_zone("UTC")
    offset = zone.utcoffset(None)
    hours = offset.total_seconds() / 3600 if offset else 0.0
    if hours and hours.is_integer():  # Polars knows zones only by name
        return instants.dt.convert_time_zone(f"Etc/GMT{-int(hours):+}")
    name = _ODD_OFFSETS.get(hours) or str(zone).removeprefix("dateutil/")
    return instants.dt.convert_time_zone(name)


def to_pandas(frame: pl.DataFrame, index: Any) -> Any:
    columns = {column.name: _array(column.alias("")) for column in frame.get_columns()}
    return pd.DataFrame(columns, index=pd.RangeIndex(frame.height), copy=False).set_axis(index)


def _array(column: pl.Series) -> Any:
    dtype = column.dtype
    is_whole = dtype == pl.Boolean or (dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128))
    if dtype.is_float() or (is_whole and not column.has_nulls()):
        return column.to_numpy(writable=True)
    if is_whole:  # as floats, long integers would be rounded
        masked = pd.arrays.BooleanArray if dtype == pl.Boolean else pd.arrays.IntegerArray
        filled = column.fill_null(strategy="zero").to_numpy(writable=True)
        return masked(filled, column.is_null().to_numpy(writable=True))
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return pd.array(column.to_numpy()).tz_localize("UTC").tz_convert(dtype.time_zone)
    if dtype in (pl.Date, pl.Datetime, pl.Duration):
        return column.to_numpy(writable=True)
    if dtype in (pl.String, pl.Categorical, pl.Enum) and find_spec("pyarrow"):
        return column.to_pandas().array
    values = pd.Series(column.to_list(), dtype=object)
    if dtype == pl.String:
        return values.infer_objects()
    return values.astype("category") if dtype in (pl.Categorical, pl.Enum) else values
