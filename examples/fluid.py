"""A Lennard-Jones fluid in a box that wraps, run once with cbench and once by brute force.

python examples/fluid.py [cells along a side] [steps]
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cbench.game import Circles

Array = NDArray[Any]
Search = Callable[[Array, float], tuple[Array, Array, Array]]  # It gives pairs, offsets, distances.
DENSITY, TEMPERATURE, CUTOFF, TIME_STEP = 0.8442, 1.44, 2.5, 0.005
circles = Circles()


def with_cbench(places: Array, side: float) -> tuple[Array, Array, Array]:
    step = circles.step(places, CUTOFF / 2, world=[0, 0, 0, side, side, side], wrap=True)
    return step.pairs, step.offsets, step.distances


def by_brute_force(places: Array, side: float) -> tuple[Array, Array, Array]:
    first, second = np.triu_indices(len(places), 1)
    offsets = places[second] - places[first]
    offsets -= side * np.rint(offsets / side)
    distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    near = distances <= CUTOFF
    return np.stack([first[near], second[near]], axis=1), offsets[near], distances[near]


def forces_and_energy(
    n: int, pairs: Array, offsets: Array, distances: Array
) -> tuple[Array, float]:
    sixth = distances**-6
    pushes = offsets.T * (24 * sixth * (2 * sixth - 1) / distances**2)
    forces = [np.bincount(pairs[:, 1], own, n) - np.bincount(pairs[:, 0], own, n) for own in pushes]
    at_cutoff = CUTOFF**-6 * (CUTOFF**-6 - 1)
    return np.stack(forces, axis=1), 4 * np.sum(sixth * (sixth - 1) - at_cutoff)


def simulate(search: Search, cells: int, steps: int) -> float:
    """Melt a crystal by velocity Verlet, print how it went, and return the energy of a particle."""
    n = 4 * cells**3
    side = (n / DENSITY) ** (1 / 3)
    corners = np.indices((cells, cells, cells)).reshape(3, -1, 1).T
    basis = np.array([[0, 0, 0], [0.5, 0.5, 0], [0.5, 0, 0.5], [0, 0.5, 0.5]])
    places = (corners + basis[:, None]).reshape(n, 3) * side / cells
    velocities = np.random.default_rng(0).normal(0, TEMPERATURE**0.5, (n, 3))
    forces, potential = forces_and_energy(n, *search(places, side))
    began, searching = time.perf_counter(), 0.0
    for _ in range(steps):
        velocities += forces * TIME_STEP / 2
        places += velocities * TIME_STEP  # A particle may leave the box, and need not be put back.
        asked = time.perf_counter()
        found = search(places, side)
        searching += time.perf_counter() - asked
        forces, potential = forces_and_energy(n, *found)
        velocities += forces * TIME_STEP / 2
    whole = time.perf_counter() - began
    energy = (potential + np.sum(velocities**2) / 2) / n
    print(
        f"{search.__name__}: {n:,} particles end with energy {energy:.10f} each. A step took "
        f"{1000 * whole / steps:.2f} ms, of which {1000 * searching / steps:.2f} ms found pairs."
    )
    return energy


if __name__ == "__main__":
    cells = int(sys.argv[1]) if len(sys.argv) > 1 else 8
    steps = int(sys.argv[2]) if len(sys.argv) > 2 else 100
    difference = abs(simulate(with_cbench, cells, steps) - simulate(by_brute_force, cells, steps))
    print(f"The energies differ by {difference:.1e}.")
