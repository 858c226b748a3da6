from types import SimpleNamespace
from typing import Literal

import numpy as np
import polars as pl
import pytest
from sklearn.metrics.pairwise import haversine_distances

import featdsl
from featdsl import builtin
from featdsl.plugin import Add, ColumnOperator, Replace, Routine, Type, apply_routine, hookimpl
from featdsl.plugin.registry import Registry
from tests.helpers import failure

DATA = pl.DataFrame({"word": ["ab", None]})


class Reverse(Routine, frozen=True):
    name = "reverse"
    types = (Type.TEXT,)
    suffix: str

    def apply(self, *columns):
        return [columns[0].str.reverse() + self.suffix]


class Mirror(ColumnOperator):
    name = "mirror"

    async def fit_column(self, x):
        return [Add(f"{x.name}_mirrored", apply_routine(Reverse("!"), [x])[0])]


class Hasty(Mirror):
    def fit_column(self, x):
        return []


def mirror_plugin():
    return type(
        "Plugin",
        (),
        {
            "featdsl_operators": staticmethod(hookimpl(lambda: [Mirror])),
            "featdsl_routines": staticmethod(hookimpl(lambda: [Reverse])),
        },
    )


def registry(**plugins):
    made = Registry()
    for package, load in {"featdsl": lambda: builtin, **plugins}.items():
        made.add(package, "1.0", load)
    return made


def test_distance_equals_scikit_learns_haversine():
    cities = pl.DataFrame({"lat": [51.5, -33.87, -48.85], "lon": [-0.12, 151.21, -177.65]})
    run = featdsl.run("distance lat, lon to=[48.85, 2.35]", cities)
    expected = haversine_distances(np.radians(cities.to_numpy()), np.radians([[48.85, 2.35]]))
    np.testing.assert_allclose(run.train["distance_km"], expected[:, 0] * 6371.0088)


def test_a_routine_is_saved_with_its_state_and_needs_its_package(tmp_path):
    mirrors, path = registry(mirrors=mirror_plugin), tmp_path / "pipeline.json"
    featdsl.run("mirror word", DATA, registry=mirrors).pipeline.save(path)
    assert featdsl.load(path, registry=mirrors).transform(DATA)[:, 1].to_list() == ["ba!", None]
    with pytest.raises(featdsl.FeatError, match="plugin `mirrors`, which is not installed"):
        featdsl.load(path)


def test_an_unknown_operator_may_be_of_a_plugin_that_is_not_installed():
    assert "plugin installed" in failure("distance word", DATA, registry=registry()).hint


def test_a_clash_names_both_packages():
    clashing = registry(one=mirror_plugin, two=mirror_plugin)
    assert "`one`, `two`" in failure("mirror word", DATA, registry=clashing).cause


def test_an_option_may_have_its_type_from_an_alias():
    type Factor = Literal["twice", "thrice"]

    class Multiply(ColumnOperator):
        name = "multiply"
        method: Factor = "twice"

        async def fit_column(self, x):
            return [Replace(x, x * (2 if self.method == "twice" else 3))]

    data, own = pl.DataFrame({"n": [1, 2]}), registry().plus(Multiply)
    assert featdsl.run("multiply n with thrice", data, registry=own).train["n"].to_list() == [3, 6]
    assert "`twice`" in failure("multiply n with never", data, registry=own).hint


def test_classes_can_be_tried_without_a_package():
    plain = registry()
    run = featdsl.run("mirror word", DATA, registry=plain.plus(Mirror, Reverse))
    assert run.train["word_mirrored"].to_list() == ["ba!", None]
    assert "no operator" in failure("mirror word", DATA, registry=plain).cause


@pytest.mark.parametrize(
    ("members", "reason"),
    [
        ({"featdsl_operator": hookimpl(lambda: [Mirror])}, "unknown hook 'featdsl_operator'"),
        ({"featdsl_operators": lambda: [Mirror]}, "no function marked `@hookimpl`"),
        ({"featdsl_operators": hookimpl(lambda: [Reverse])}, "no subclass of `Operator`"),
        ({"featdsl_operators": hookimpl(lambda: [Hasty])}, "must be an `async def`"),
    ],
)
def test_a_slip_in_a_hook_is_reported(members, reason):
    assert reason in registry(mirrors=lambda: SimpleNamespace(**members)).broken["mirrors"]


def test_a_broken_plugin_stops_only_the_scripts_that_use_it():
    broken = registry(mirrors=lambda: SimpleNamespace().missing)
    assert featdsl.run("onehot word", DATA, registry=broken).train.width == 2
    assert "`mirrors` could not be loaded" in failure("mirror word", DATA, registry=broken).hint
