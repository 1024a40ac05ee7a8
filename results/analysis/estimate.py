"""What a frame would cost in the reader's own code, from the work that a strategy counted.

cbench's kernels test eight boxes at once, in well under a nanosecond each. A test between two
objects of a script costs ten or a hundred, which moves every crossover and every best setting.
By tests alone, any index would win from two objects up, so the other work is priced too.

A price has two parts, both in units of one box test, since a slow language is slow at everything.
`computing` grows with the cost of a test without limit. `memory` is for allocating lists and
following references. That takes no longer in Python than in JavaScript, so its unit is capped at
JavaScript's cost of a test. The prices were fitted to the programs in `examples/tutorials`, and
`benchmarks/accuracy/estimates.py` checks them.
"""

from typing import NamedTuple

from ..store.records import Sample

_MAX_MEMORY_UNIT_NS = 8


class Price(NamedTuple):
    computing: float
    memory: float

    def at(self, test_ns: float) -> float:
        return self.computing * test_ns + self.memory * min(test_ns, _MAX_MEMORY_UNIT_NS)


INSERTION = Price(computing=7, memory=8)
VISIT = Price(computing=2, memory=3)
# Brute force and a grid loop over lists that already exist. A tree builds a new list of candidates
# for each object, so each pair is gathered twice before it is tested once.
TEST_IN_A_TREE = Price(computing=1, memory=8)


def counts_its_work(sample: Sample) -> bool:
    return sample.tests is not None and "insertions" in sample.counters


def estimated(sample: Sample, test_ns: float) -> Sample:
    """The sample, with estimates in place of its times."""
    counters = sample.counters
    ns_per_test = TEST_IN_A_TREE.at(test_ns) if "nodes" in counters else test_ns
    build_ns = counters["insertions"] * INSERTION.at(test_ns)
    visit_ns = counters.get("visits", 0) * VISIT.at(test_ns)
    search_ns = [round(visit_ns + tests * ns_per_test) for tests in sample.tests or ()]
    return sample.model_copy(
        update={
            "update_ns": [round(build_ns)] * len(search_ns),
            "search_ns": search_ns,
            "pass_ms": [],
            "overhead_ns": None,
        }
    )
