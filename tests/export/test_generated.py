"""Generated scripts give the same features in a batch, by the row, in a module and in SQL."""

import os
import re
from functools import cache
from typing import Literal, get_args, get_origin, get_type_hints

import pytest

from featdsl.operators import OPERATORS
from tests.export.generating import NAMES, STATEMENTS, case
from tests.export.places import assert_as_batch

SEEDS = range(int(os.environ.get("FEATDSL_TEST_SCRIPTS", len(STATEMENTS) // 2 + 1)))
NOT_EXPORTED = {"sklearn", "vectorize", "impute knn", "encode hash"}
generated = cache(case)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_generated_script(seed, place):
    assert_as_batch(place, *generated(seed))


def test_the_scripts_hold_every_operator_and_method_that_exports():
    scripts = "\n".join(generated(seed)[0].fitted.script for seed in SEEDS)
    assert all(f"`{name.splitlines()[0]}`" in scripts for name in NAMES)
    scripts, absent = re.sub("`[^`]*`", "name", scripts), set()
    for operator in OPERATORS:
        methods = get_type_hints(operator).get("method")
        if not re.search(rf"^{operator.name}\b", scripts, re.M):
            absent.add(operator.name)
        elif get_origin(methods) is Literal:
            absent |= {
                f"{operator.name} {method}"
                for method in get_args(methods)
                if not re.search(rf"^{operator.name} .* {method}\b", scripts, re.M)
            }
    assert absent == NOT_EXPORTED
