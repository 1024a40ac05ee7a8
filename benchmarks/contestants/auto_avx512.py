"""`auto` on AVX-512, to race beside `auto` on the instruction set that CBENCH_SIMD allows."""

import os
from unittest.mock import patch

from cbench.strategies import native


class Widest(native.Auto):
    def __init__(self, threads: int = 1) -> None:
        with patch.dict(os.environ, CBENCH_SIMD="avx512"):
            super().__init__(threads)
