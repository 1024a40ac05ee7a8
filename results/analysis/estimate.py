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


INSERTION = Price(computing=5, memory=4)
VISIT = Price(computing=2, memory=7)
# `retrieve` copies each candidate into a new list. Each pair comes up twice, and is tested once.
RETRIEVED_CANDIDATE = Price(computing=0.3, memory=2)


def counts_its_work(sample: Sample) -> bool:
    return sample.tests is not None and "insertions" in sample.counters


def estimated(sample: Sample, test_ns: float) -> Sample:
    """The sample, with estimates in place of its times."""
    counters = sample.counters
    ns_per_test = RETRIEVED_CANDIDATE.at(test_ns) if "retrieved" in counters else test_ns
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
