from dataclasses import dataclass
from typing import Literal

import pytest

from mltc_toolkit.core.component import Component
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.options import by_name, resolve_options


@dataclass
class First(Component):
    name = "first"
    depth: int | Literal["all"] = 1
    fast_path: bool = False
    rate: float = 0.1


@dataclass
class Second(Component):
    name = "second"
    depth: int = 1


def test_values_take_their_fields_types():
    given = {"first.depth": "all", "second.depth": "3", "fast-path": "yes", "rate": 2}
    assert resolve_options(given, [First, Second]) == {
        "shared/first": {"depth": "all", "fast_path": True, "rate": 2.0},
        "shared/second": {"depth": 3},
    }


def test_a_bare_name_goes_to_the_preferred_component():
    assert resolve_options({"depth": "2"}, [First, Second], [Second]) == {
        "shared/second": {"depth": 2}
    }


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"depth": "2"}, "Write first.depth or second.depth"),
        ({"speed": "2"}, "Known here: first.depth, first.fast-path, first.rate, second.depth"),
        ({"second.depth": "2.5"}, "takes a whole number, not '2.5'"),
        ({"rate": "nan"}, "takes a number"),
        ({"fast-path": "maybe"}, "takes true or false"),
    ],
)
def test_mistakes_are_named(given, message):
    with pytest.raises(MltcError, match=message):
        resolve_options(given, [First, Second])


def test_the_kind_is_written_only_where_two_of_one_name_share_an_option():
    resolved = {"feature/a": {"c": 1, "depth": 2}, "ranker/a": {"c": 3}, "scorer/b": {"c": 4}}
    assert by_name(resolved) == {
        "feature/a": {"c": 1},
        "a": {"depth": 2},
        "ranker/a": {"c": 3},
        "b": {"c": 4},
    }
