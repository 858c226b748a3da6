from featdsl.plugin import Formula, Type

_WHOLE_IN_A_FLOAT = 2**53


def exact_origin(x: Formula, typical: float) -> int:
    """What to subtract from whole numbers that a float cannot tell apart; for others, 0.

    Times in nanoseconds are such numbers. The difference of whole numbers is exact.
    """
    return int(typical) if x.type is Type.INT and abs(typical) > _WHOLE_IN_A_FLOAT else 0
