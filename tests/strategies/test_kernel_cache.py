"""Machine code on disk is never older than any source that went into it."""

import subprocess
import sys


def test_editing_a_callee_in_another_folder_recompiles_the_kernel(write):
    head = "from cbench.strategies.kernel.jit import inline, kernel\n"
    write(
        "lib/near/caller.py",
        f"{head}from ..far.callee import step\n@kernel\ndef run(x): return step(x)",
    )
    write(
        "lib/far/callee.py",
        f"{head}from . import sizes\n@inline\ndef step(x): return x + sizes.STEP",
    )
    code = "from lib.near.caller import run; print(run(1), len(run.dispatcher.stats.cache_hits))"
    printed = []
    for step in (1, 1, 20):
        write("lib/far/sizes.py", f"STEP = {step}")
        printed.append(subprocess.check_output([sys.executable, "-B", "-c", code], text=True))
    assert printed == ["2 0\n", "2 1\n", "21 0\n"]
