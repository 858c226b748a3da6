"""What libraries warn of while a statement is fitted, as notes for the user."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_IN_PLAIN_WORDS = {
    "ConvergenceWarning": "the model did not converge in some fits, so scores may be off; "
    "`scale` the features, or raise `max_iter`",
    "LinAlgWarning": "some features are nearly copies of others, or of vastly different sizes, "
    "so the fit may be imprecise; `scale` them, or `select uncorrelated`",
}


@contextmanager
def told_once(tell: Callable[[str], None]) -> Iterator[None]:
    """Turn the warnings of a statement's many fits into one note each."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    texts: dict[str, str] = {}
    for warning in caught:
        said = str(warning.message).strip().partition("\n")[0]
        text = _IN_PLAIN_WORDS.get(warning.category.__name__, said)
        texts.setdefault(re.sub(r"\d+", "", text), text)  # each fit has figures of its own
    for text in texts.values():
        tell(text)
