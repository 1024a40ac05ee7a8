"""Which of a workload's calls cbench answers for a strategy, so that its row can say so."""

from collections.abc import Collection

from ...core import Capabilities
from ...core.questions import CALLS
from .kinds.circles import CirclesWorkload
from .kinds.pairs import PairsWorkload
from .workload import Workload


def derivations(
    workload: Workload, capabilities: Capabilities, derived: Collection[str], wraps: bool = False
) -> dict[str, str]:
    """Each such call, and the call that it comes from. `derived` is the strategy's own list.

    In a world that `wraps`, the key "wrap" says that cbench adds copies at the edges.
    """
    own = (
        {PairsWorkload.name, CirclesWorkload.name} if capabilities.circles else {PairsWorkload.name}
    )
    if len(workload.parts) > 1 and any(part.sweeps for part in workload.parts):
        # The index holds paths, so its own calls would not see the boxes.
        derived, own = CALLS, {PairsWorkload.name}
    found = {}
    for part in workload.parts:
        if part.name in derived:
            found[part.name] = "query"
        elif not part.input_names and part.name not in own:
            found[part.name] = "pairs"
    if wraps and not capabilities.wrap:
        found["wrap"] = "copies"
    return found
