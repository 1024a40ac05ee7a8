# Choosing libcbench's instruction set, and turning its status codes into exceptions. The file that
# includes this must import `InputError`, `too_many_pairs`, `too_many_laps`, `quote` and `suggest`.

import os

# Each name's index is its value in cbench.h.
cdef tuple INSTRUCTION_SETS = ("", "scalar", "wasm", "neon", "avx2", "avx512")


cdef int widest_simd() except -1:
    name = os.environ.get("CBENCH_SIMD", "").strip().lower()
    if name not in INSTRUCTION_SETS:
        remedy = suggest(name, ("scalar", "avx2", "avx512", "neon"))
        raise InputError(f"CBENCH_SIMD is {quote(name)}, which is no instruction set. {remedy}")
    return INSTRUCTION_SETS.index(name)


cdef int raise_for_status(int status, const char *message) except -1:
    if status == CB_OK:
        return 0
    if status == CB_TOO_MANY:
        raise too_many_pairs()  # The other limits are checked before the call.
    if status == CB_TOO_LONG:
        raise too_many_laps()
    errors = {CB_NO_FRAME: RuntimeError, CB_NO_MEMORY: MemoryError, CB_BROKEN: AssertionError}
    raise errors.get(status, InputError)(message.decode())
