"""The races of `tune` or `recommend`. The final is in the run's folder, the rest in stages/."""

import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from ...core import Frame, InputError
from ...core.errors import StrategyFault
from ...core.progress import watcher
from ...results.analysis.outcome import Outcome
from ...results.analysis.summary import Row
from ...results.store.folder import RunFolder
from ...results.store.records import Source
from ...results.text.notices import row_notices
from ...scenarios.source import is_generated
from ...strategies.registry import is_estimable
from ..run import runner
from ..run.plan import make_settings
from ..run.prepare import open_source
from ..workers.pool import Workers

TRIAL_OBJECTS = 200_000  # the total over all the frames of one trial replay
FINAL_OBJECTS = 3_000_000
FINAL_TIMEOUT = 60  # seconds


class Stages:
    def __init__(
        self, source: Source, folder: RunFolder, workers: Workers, timing: dict[str, Any]
    ) -> None:
        self.source, self.folder, self.workers = source, folder, workers
        self.scene = scene = open_source(source)
        self.timing = {key: value for key, value in timing.items() if value is not None}
        self.expected_seconds: dict[str, int] = {}  # by stage, in order, for the progress bar
        self._failures: dict[str, Row] = {}  # strategies that were wrong or crashed
        count, n = len(scene.frame_numbers), max(scene.n, 1)
        self.generated = is_generated(source.scenario)
        half = count if self.generated or count < 4 else count // 2
        trial = {"frames": min(max(TRIAL_OBJECTS // n, 5), 60, half)}
        final: dict[str, Any] = {"frames": min(max(FINAL_OBJECTS // n, 8), count)}
        if self.generated:
            trial["seed"] = (scene.seed or 0) + 1
            self.held_out = f"tuned on seed {trial['seed']}, and confirmed on seed {scene.seed}"
        elif count >= 4:
            final = {"frames": min(final["frames"], count - half), "skip": half}
            first, last = scene.frame_numbers[half], scene.frame_numbers[half + final["frames"] - 1]
            self.held_out = (
                f"tuned on the recording's start, and confirmed on frames {first} to {last}"
            )
        else:
            self.held_out = (
                "confirmed in new replays of the same frames, there being too few to hold any out"
            )
        self.trial_source = source.model_copy(update=trial)
        self.final_source = source.model_copy(update=final)
        # This is over fifty times what a good strategy takes, so a slower one cannot win.
        self._trial_timeout = max(1.0, 1e-6 * n * trial["frames"])

    def trial(
        self,
        name: str,
        specs: Sequence[str],
        repeats: int,
        source: Source | None = None,
        **changes: Any,
    ) -> list[Row]:
        """A short race on the frames that are for tuning."""
        if self._is_estimated(specs):
            repeats = 1
        options: Any = (
            {"timeout": self._trial_timeout} | self.timing | {"repeats": repeats} | changes
        )
        settings = make_settings("compare", specs, [source or self.trial_source], **options)
        with self._stage(name.rstrip("-0123456789")):
            folder = runner.start(settings, self.folder.path / "stages" / name, self.workers)
        outcome = Outcome(folder.path)
        if outcome.run.settings.sources[0].points:
            # The later stages must have the same scene, whichever strategies are left in them.
            self.trial_source.points = self.final_source.points = True
        rows = outcome.rows
        self._failures |= {row.strategy: row for row in rows if row.failed}
        return rows

    @property
    def estimating(self) -> bool:
        return "test_cost_ns" in self.timing

    def _is_estimated(self, specs: Sequence[str]) -> bool:
        """Whether all times come from counts. Counts do not vary, so one replay is enough."""
        return self.estimating and all(map(is_estimable, specs))

    def _stage(self, name: str) -> AbstractContextManager[object]:
        names = list(self.expected_seconds)
        later = names[names.index(name) + 1 :] if name in names else []
        seconds = sum(self.expected_seconds[each] for each in later)
        return watcher().task(name.capitalize().replace("-", " "), None, seconds_after=seconds)

    def unused_name(self, stem: str) -> str:
        return f"{stem}-{len(list(self.folder.path.glob(f'stages/{stem}-*'))) + 1}"

    def final(self, specs: Sequence[str], seconds: float) -> list[Row]:
        """Run the race that is reported, on held-out frames that no choice was based on."""
        options: Any = {"timeout": FINAL_TIMEOUT}
        if "repeats" not in self.timing and not self._is_estimated(specs):
            options["fill_seconds"] = seconds
        settings = make_settings("compare", specs, [self.final_source], **options | self.timing)
        with self._stage("confirming"):
            runner.run_into(self.folder, settings, self.workers)
        return Outcome(self.folder.path).rows

    def typical_frame(self) -> Frame:
        """The first frame with at least half the objects. A game may start nearly empty."""
        return next(frame for frame in self.scene.frames() if 2 * len(frame) >= self.scene.n)

    def calibrate_timeout(self, spec: str) -> Row:
        """Time the spec once, and raise the trial timeout to suit it. It may be plain Python."""
        timeout = self.timing.get("timeout", FINAL_TIMEOUT)
        (row,) = self.trial("default", [spec], 1, timeout=timeout)
        seconds = (row.frames * (row.ms_per_frame or 0) + (row.first_build_ms or 0)) / 1000
        self._trial_timeout = max(self._trial_timeout, 3 * seconds)
        return row

    @property
    def wrong(self) -> list[str]:
        return [spec for spec, row in self._failures.items() if row.status == "wrong"]

    def failures_in_words(self) -> list[str]:
        return [each.text for each in row_notices(list(self._failures.values()))]

    def none_finished_error(self, rows: Sequence[Row]) -> Exception:
        if failed := [row for row in rows if row.failed]:
            kept = f"The races so far are in {self.folder.shown}."
            return StrategyFault(f"No strategy finished. {row_notices(failed[:1])[0].text}\n{kept}")
        why = "; ".join(f"{row.strategy}: {row.status}, {row.reason}" for row in rows[:3])
        return InputError(f"no strategy finished this scene ({why}).")


def discard(folder: RunFolder) -> None:
    """Remove what the races wrote, so that bad input leaves no folder behind."""
    if not folder.resumable:
        shutil.rmtree(folder.path / "stages", ignore_errors=True)
    folder.discard_if_unused()
