"""How specs are read."""

import pytest

from cbench.core.errors import InputError
from cbench.strategies.factory import create
from cbench.strategies.spec import Spec, parse_spec, split_specs, with_settings


@pytest.mark.parametrize(
    ("text", "spec"),
    [
        ("grid", Spec("grid")),
        (
            " quadtree: max_objects = 3, max_depth=5",
            Spec("quadtree", {"max_objects": "3", "max_depth": "5"}),
        ),
        (
            "layers:inner=(grid:cell=8,neighbours=all)",
            Spec("layers", {"inner": "grid:cell=8,neighbours=all"}),
        ),
        ("layers:inner=mine.py", Spec("layers", {"inner": "mine.py"})),
        (r"C:\mine.py", Spec(r"C:\mine.py")),
        ("a b/mine.py::Tree:k=1", Spec("a b/mine.py", {"k": "1"}, "Tree")),
    ],
)
def test_specs(text, spec):
    assert parse_spec(text) == spec
    assert parse_spec(str(spec)) == spec


def test_lists_of_specs():
    text = "brute,quadtree:max_objects=3,max_depth=5,layers:inner=(grid:cell=8),exec:run a,b=c"
    assert split_specs(text) == [
        "brute",
        "quadtree:max_objects=3,max_depth=5",
        "layers:inner=(grid:cell=8)",
        "exec:run a,b=c",
    ]
    assert with_settings("grid:cell=1", {"cell": 2, "x": True}) == "grid:cell=2,x=true"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("quadtre", "Did you mean 'quadtree'"),
        ("quadtree:max_object=3", "Did you mean 'max_objects'"),
        ("quadtree:max_depth=99", "from 0 up to 48"),
        ("quadtree:max_objects=2.5", "whole number"),
        ("grid:cell=nan", "a number"),
        ("grid:neighbours=al", "Did you mean 'all'"),
        ("grid:8", "not a setting"),
        ("grid:cell=1,cell=2", "twice"),
        ("layers:inner=gird", "Did you mean 'grid'"),
        ("layers:inner=(grid", "parentheses"),
        ("missing.py", "no such file"),
    ],
)
def test_bad_specs_name_the_remedy(spec, message):
    with pytest.raises(InputError, match=message):
        create(spec)
