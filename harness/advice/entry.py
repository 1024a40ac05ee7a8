"""Running the races of `tune` or `recommend`, and storing them with the result in one folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...core import InputError
from ...core.errors import StrategyFault
from ...results.store.advice import Recommendation, Tuning
from ...results.store.folder import RunFolder
from ...results.store.records import Source
from ..workers.pool import Workers
from .stages import Stages, discard


def run_advice(
    command: str,
    advise: Callable[[Stages], Recommendation | Tuning],
    source: Source,
    out: Path | None,
    timing: dict[str, Any],
) -> Path:
    with Workers() as workers:
        folder = RunFolder.create(out, command)
        try:
            advice = advise(Stages(source, folder, workers, timing))
        except InputError:
            discard(folder)
            raise
        except StrategyFault:
            folder.discard_if_unused()
            raise
        except KeyboardInterrupt:  # The races behind an answer cannot be resumed one by one.
            raise KeyboardInterrupt(
                f"Interrupted. The races so far are in {folder.shown}."
            ) from None
    run = folder.read()
    if isinstance(advice, Tuning):
        run.tuning = advice
    else:
        run.recommendation = advice
    folder.write(run)
    return folder.shown
