"""Whether two frames hold the same objects in the same rows, for use in kernels."""

from .jit import Array, kernel


@kernel
def same_ids(before: Array, now: Array) -> bool:
    if len(before) != len(now):
        return False
    differences = 0
    for row in range(len(now)):
        differences |= before[row] ^ now[row]
    return differences == 0
