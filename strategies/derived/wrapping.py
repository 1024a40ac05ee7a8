"""Any strategy in a world that wraps. This loads no Numba for one that needs no help."""

from ...core import Strategy


def with_wrapping(strategy: Strategy) -> Strategy:
    """The strategy itself if it joins the world's sides, or else a wrapper that adds copies."""
    if strategy.capabilities.wrap:
        return strategy
    from .ghost_copies import GhostCopies  # This loads Numba.

    return GhostCopies(strategy)
