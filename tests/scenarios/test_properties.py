"""Each property of a scene changes what it names, and little else, as `inspect` measures it."""

import pytest

from cbench.scenarios.generator.properties import PROPERTIES

VALUES = {
    "speed": 40,
    "coverage": 0.25,
    "size_spread": 30,
    "clustering": 6,
    "moving_share": 0.4,
    "straddling_share": 0.3,
    "churn": 0.2,
}


def measured(cbench, scenario, *more):
    return cbench(f"inspect {scenario} --n 3k --frames 20 --json", *more).json


@pytest.mark.parametrize("scenario", ["uniform", "mostly-static", "asteroids"])
@pytest.mark.parametrize("name", PROPERTIES)
def test_a_property_changes_what_it_names(cbench, scenario, name):
    before = measured(cbench, scenario)
    after = measured(cbench, scenario, "--set", f"{name}={VALUES[name]}")
    # The cells that clustering is measured in blur the edges of a crowd.
    assert after[name] == pytest.approx(VALUES[name], rel=0.3 if name == "clustering" else 0.1)
    for other in PROPERTIES.keys() - {name}:
        assert after[other] == pytest.approx(before[other], rel=0.2, abs=0.04), other


def test_list_names_every_property(cbench):
    assert PROPERTIES.keys() <= {line.split(" ")[0] for line in cbench("list").out.splitlines()}


def test_solid_bodies_have_no_speed_to_set(cbench):
    assert "solid bodies" in cbench("inspect pile --set speed=3", code=2).err
