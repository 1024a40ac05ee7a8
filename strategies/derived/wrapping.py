"""Making any strategy work in a world that wraps. Numba is loaded only if a wrapper is needed."""

from ...core import Strategy


def with_wrapping(strategy: Strategy) -> Strategy:
    """The strategy itself if it declares `wrap`, or else a wrapper that adds ghost copies."""
    if strategy.capabilities.wrap:
        return strategy
    from .ghost_copies import GhostCopies  # This loads Numba.

    return GhostCopies(strategy)
