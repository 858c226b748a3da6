"""The saved form of a pipeline.

A formula is a JSON constant, a list `[function, argument, ...]`, or an object of one of these
forms: `{"ref": NAME}`, `{"date": ISO}`, `{"datetime": ISO, "zone": ZONE}`,
`{"array": [...], "dtype": DTYPE}`, `{"routine": NAME, "state": {...}, "args": [...]}`,
`{"part": INDEX, "of": FORMULA}`.
"""

from typing import Any

from msgspec import Struct

from featdsl.io.conventions import Reading
from featdsl.pipeline.profiles import Profile

VERSION = 1


class Header(Struct):
    featdsl_format: int


class _Part(Struct, omit_defaults=True, forbid_unknown_fields=True):
    pass


class SavedInput(_Part):
    name: str
    dtype: Any


class SavedValue(_Part):
    name: str
    formula: Any
    column: str | None = None  # the column that it is a version of
    line: int = 0


class SavedInverse(_Part):
    formula: Any  # in which the output's name stands for the output
    values: list[SavedValue] = []


class SavedOutput(_Part):
    name: str
    dtype: Any
    formula: Any
    role: str | None = None
    inverse: SavedInverse | None = None


class SavedCheck(_Part):
    what: str
    formulas: list[Any]
    fatal: bool = False
    hint: str | None = None


class SavedModel(_Part):
    name: str
    call: str
    features: list[str]
    ids: list[str]
    classifies: bool
    prediction: SavedInverse  # in which `answer` stands for what the estimator gives
    dtype: Any
    labels: list[str]
    takes_missing: bool
    estimator: bytes  # a skops archive, in base 64


class Saved(_Part):
    featdsl_format: int
    featdsl_version: str
    script: str
    inputs: list[SavedInput]
    values: list[SavedValue]
    outputs: list[SavedOutput]
    rows: Any = True
    checks: list[SavedCheck] = []
    task: str | None = None
    packages: dict[str, str] = {}
    reading: Reading = Reading()
    unused: list[str] = []
    profiles: list[Profile] = []
    model: SavedModel | None = None
    why_no_model: str | None = None
