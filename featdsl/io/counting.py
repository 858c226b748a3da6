"""Counts over the bytes of a block, at about the speed of memory."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

_WINDOW = 1 << 18  # small enough to stay in the processor's cache


def _windows(data: bytes, overlap: int) -> Iterator[NDArray[np.uint8]]:
    codes = np.frombuffer(data, np.uint8)
    return (codes[at : at + _WINDOW + overlap] for at in range(0, len(codes), _WINDOW))


def _count(marks: NDArray[np.bool_]) -> int:
    return int(np.count_nonzero(marks))


def count_byte(data: bytes, character: str) -> int:
    return sum(_count(window == ord(character)) for window in _windows(data, 0))


def has_lone_return(data: bytes) -> bool:
    """Whether a carriage return ends a line by itself, which Polars would take for text."""
    if b"\r" not in data:
        return False
    if data.endswith(b"\r"):
        return True
    return any(((x[:-1] == ord("\r")) & (x[1:] != ord("\n"))).any() for x in _windows(data, 1))


def leading_zero(separator: str) -> str:
    """A pattern for a zero before a digit, where it may begin a field."""
    return rf'(?:^|[\x00-"\x{ord(separator):02x}])0[0-9]'


def count_leading_zeros(data: bytes, separator: str) -> int:
    """The matches of `leading_zero`."""
    count = int(re.match(rb"0[0-9]", data) is not None)
    for window in _windows(data, 2):
        before, zero, digit = window[:-2], window[1:-1], window[2:]
        begins = (before <= ord('"')) | (before == ord(separator))
        count += _count(begins & (zero == ord("0")) & (digit - ord("0") < 10))
    return count
