"""Which of a workload's calls cbench derives for a strategy, so that the results can say so."""

from collections.abc import Collection

from ...core import Capabilities
from ...core.questions import CALLS
from .kinds.circles import CirclesWorkload
from .kinds.pairs import PairsWorkload
from .workload import Workload


def derivations(
    workload: Workload, capabilities: Capabilities, derived: Collection[str], wraps: bool = False
) -> dict[str, str]:
    """Maps each derived call to the call that it comes from. `derived` is the strategy's list.

    In a world that `wraps`, the key "wrap" says that cbench adds copies at the edges.
    """
    implemented = (
        {PairsWorkload.name, CirclesWorkload.name} if capabilities.circles else {PairsWorkload.name}
    )
    if len(workload.parts) > 1 and any(part.sweeps for part in workload.parts):
        # The index holds paths, so the strategy's own calls would not see the boxes.
        derived, implemented = CALLS, {PairsWorkload.name}
    sources = {}
    for part in workload.parts:
        if part.name in derived:
            sources[part.name] = "query"
        elif not part.input_names and part.name not in implemented:
            sources[part.name] = "pairs"
    if wraps and not capabilities.wrap:
        sources["wrap"] = "copies"
    return sources
