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
# A search returns pairs, offsets and distances.
Search = Callable[[Array, float], tuple[Array, Array, Array]]
DENSITY, TEMPERATURE, CUTOFF, TIME_STEP = 0.8442, 1.44, 2.5, 0.005
circles = Circles()


def with_cbench(positions: Array, side: float) -> tuple[Array, Array, Array]:
    step = circles.step(positions, CUTOFF / 2, world=[0, 0, 0, side, side, side], wrap=True)
    return step.pairs, step.offsets, step.distances


def by_brute_force(positions: Array, side: float) -> tuple[Array, Array, Array]:
    first, second = np.triu_indices(len(positions), 1)
    offsets = positions[second] - positions[first]
    offsets -= side * np.rint(offsets / side)
    distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    near = distances <= CUTOFF
    return np.stack([first[near], second[near]], axis=1), offsets[near], distances[near]


def forces_and_energy(
    n: int, pairs: Array, offsets: Array, distances: Array
) -> tuple[Array, float]:
    inverse_r6 = distances**-6
    pair_forces = offsets.T * (24 * inverse_r6 * (2 * inverse_r6 - 1) / distances**2)
    forces = [
        np.bincount(pairs[:, 1], component, n) - np.bincount(pairs[:, 0], component, n)
        for component in pair_forces
    ]
    at_cutoff = CUTOFF**-6 * (CUTOFF**-6 - 1)
    return np.stack(forces, axis=1), 4 * np.sum(inverse_r6 * (inverse_r6 - 1) - at_cutoff)


def simulate(search: Search, cells: int, steps: int) -> float:
    """Melt a crystal by velocity Verlet, print the timings, and return the energy per particle."""
    n = 4 * cells**3
    side = (n / DENSITY) ** (1 / 3)
    corners = np.indices((cells, cells, cells)).reshape(3, -1, 1).T
    basis = np.array([[0, 0, 0], [0.5, 0.5, 0], [0.5, 0, 0.5], [0, 0.5, 0.5]])
    positions = (corners + basis[:, None]).reshape(n, 3) * side / cells
    velocities = np.random.default_rng(0).normal(0, TEMPERATURE**0.5, (n, 3))
    forces, potential = forces_and_energy(n, *search(positions, side))
    start, search_time = time.perf_counter(), 0.0
    for _ in range(steps):
        velocities += forces * TIME_STEP / 2
        # A particle may leave the box, and need not be put back.
        positions += velocities * TIME_STEP
        search_start = time.perf_counter()
        found = search(positions, side)
        search_time += time.perf_counter() - search_start
        forces, potential = forces_and_energy(n, *found)
        velocities += forces * TIME_STEP / 2
    total_time = time.perf_counter() - start
    energy = (potential + np.sum(velocities**2) / 2) / n
    print(
        f"{search.__name__}: {n:,} particles end with energy {energy:.10f} each. A step took "
        f"{1000 * total_time / steps:.2f} ms, "
        f"of which {1000 * search_time / steps:.2f} ms found pairs."
    )
    return energy


if __name__ == "__main__":
    cells = int(sys.argv[1]) if len(sys.argv) > 1 else 8
    steps = int(sys.argv[2]) if len(sys.argv) > 2 else 100
    difference = abs(simulate(with_cbench, cells, steps) - simulate(by_brute_force, cells, steps))
    print(f"The energies differ by {difference:.1e}.")
