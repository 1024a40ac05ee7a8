"""The search through generated cases: small ones first, then as large as the strategy can take."""

import itertools
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from ..core.frame import Array
from ..core.progress import watcher
from ..harness.workloads.kinds.events import EventsWorkload
from ..harness.workloads.kinds.swept import SweptWorkload
from ..harness.workloads.mix import MixedWorkload
from ..results.store.counterexample import Verdict
from ..strategies.foreign.declarations import how_to_declare
from ..strategies.registry import is_builtin, name_of
from ..strategies.spec import EXEC
from .cases import large, near_misses
from .cases.adversary import Adversary
from .cases.case import Case, Failure, PlayResult, all_boxes, wraps
from .cases.gradual import Gradual
from .cases.lattices import Lattices
from .cases.seams import SeamCases, Wraps, in_wrapped_world
from .cases.touching_circles import touching_circles
from .coverage import count_passed
from .declared_limits import possible_excuses, subsets
from .trials.tester import Tester

MAX_CASES, MIN_CASES = 3000, 60
# The longer limit applies even before MIN_CASES have been played.
SEARCH_SECONDS, MAX_SEARCH_SECONDS = 6, 30
QUESTION_SECONDS = 8
PHASE_SECONDS = 5  # Each of the other kinds of small case gets this much time.
LARGE_SECONDS = 15  # A large case is played only if it is expected to take less than this.


class FaultFound(Exception):
    def __init__(self, case: Case, failure: Failure, tester: Tester) -> None:
        """Records the case as the strategy received it, with the tester's workload and limits."""
        self.case, self.failure = tester.conformed(case), failure
        self.workload, self.limits = tester.workload, tester.limits


class GeneratedSearch:
    def __init__(
        self,
        tester: Tester,
        verdict: Verdict,
        world: Array | None,
        seed: int,
        wrap: Wraps | None = None,
    ) -> None:
        """With `wrap`, every case wraps. Otherwise some do, if the strategy declares wrapping."""
        self._tester, self._verdict, self._world, self._seed = tester, verdict, world, seed
        self._adversary = Adversary(tester.capabilities, world, seed)
        dtype = tester.capabilities.dtypes[-1]
        self._large_by_dims = [
            large.Large(dims, dtype, world, seed) for dims in self._adversary.dims
        ]
        self._large = self._large_by_dims[0]
        self._lattices = Lattices(tester.capabilities, self._adversary.dims, world, seed)
        self._wrap = wrap
        self._seams = SeamCases(tester.capabilities, self._adversary.dims, world, wrap, seed)
        defaults = [each.default for each in tester.declared.parameters]
        self._cell_sizes = [each for each in defaults if type(each) in (int, float)]
        self._excused_failure: FaultFound | None = None

    def run(self) -> FaultFound | None:
        """A failure that a declaration excuses is returned only if no other turns up.

        The tester is then left with all the limits under which the strategy passed.
        """
        try:
            if self._wrap:
                self._across_seams()
            self._small_cases()
            self._gradual_changes()
            self._small_questions()
            if not self._wrap:
                if self._tester.capabilities.wrap:
                    self._across_seams()
                self._extremes()
            with watcher().task("Trying large scenes and long runs", None):
                self._many_objects()
                self._many_pairs()
                self._many_frames()
                self._many_answers()
                self._many_questions()
        except FaultFound as found:
            return found
        self._note_limits()
        return self._excused_failure

    def _wrapped_if_needed(self, case: Case) -> Case:
        if self._wrap and not wraps(case):
            case = in_wrapped_world(case, self._wrap[case[0].frame.dims], self._world)
        return case

    def _play(self, case: Case, seconds: float | None = None) -> PlayResult:
        """Plays a case, and raises FaultFound at a fault.

        If `seconds` is set, running out of time or memory is not a fault.
        """
        tester, verdict = self._tester, self._verdict
        case = self._wrapped_if_needed(case)
        played = tester.play(case, seconds) if seconds else tester.play_with_retry(case)
        if played.failure and not (seconds and played.failure.exhausted):
            played = self._with_excuses(case, played.failure, seconds)
        if played.failure and seconds and played.failure.exhausted:
            return played
        verdict.cases, verdict.frames = verdict.cases + 1, verdict.frames + len(case)
        if played.failure:
            raise FaultFound(case, played.failure, tester)
        count_passed(verdict, tester.workload, case, played.most_found)
        return played

    def _with_excuses(self, case: Case, failure: Failure, seconds: float | None) -> PlayResult:
        """Replays a failing case with extra limits declared, to see whether they excuse it.

        The tester keeps the fewest limits under which the case passes, or all of them if it still
        fails.
        """
        tester, old_limits = self._tester, self._tester.limits
        found = FaultFound(case, failure, tester)
        excuses = possible_excuses(tester.capabilities, failure)
        if not excuses or is_builtin(tester.spec) or isinstance(tester.workload, EventsWorkload):
            return PlayResult(failure)
        tester.limits = old_limits | excuses
        played = tester.play(case, seconds)
        if played.failure and played.failure.exhausted:
            tester.limits = old_limits
            return PlayResult(failure)
        if played.failure:
            return played
        for subset in subsets(excuses):
            tester.limits = old_limits | subset
            if not tester.play(case, seconds).failure:
                break
        self._excused_failure = self._excused_failure or found
        return played

    def _gradual_changes(self) -> None:
        capabilities, dims = self._tester.capabilities, self._adversary.dims
        with watcher().task("Changing scenes slowly", None):
            cases = Gradual(capabilities, dims, self._world, self._wrap, self._seed).cases()
            self._play_within_budget("slow changes", itertools.islice(cases, MAX_CASES // 10))

    def _near_misses(self, scales: list[tuple[float, float]]) -> Iterator[Case]:
        for dtype, dims in itertools.product(
            self._tester.capabilities.dtypes[::-1], self._adversary.dims
        ):
            yield from near_misses.around_one_box(dims, dtype, scales, self._world)

    def _small_cases(self) -> None:
        adversary, started, deadline = self._adversary, time.monotonic(), math.inf
        with watcher().task("Looking for a fault", MAX_CASES) as advance:
            for number, case in enumerate(itertools.islice(adversary.cases(), MAX_CASES)):
                self._play(case)
                advance(1)
                if number == MIN_CASES:  # By now, all compiling is over.
                    deadline = time.monotonic() + SEARCH_SECONDS
                slow = (self._tester.slowest or 0) > 0.05
                if time.monotonic() > min(
                    deadline, started + MAX_SEARCH_SECONDS if slow else math.inf
                ):
                    break
            cases_to_nudge = itertools.islice(adversary.cases(), MAX_CASES // 15)
            self._play_within_budget("empty frames", adversary.sparse_cases())
            self._play_within_budget("near misses", self._near_misses(near_misses.ORDINARY))
            self._play_within_budget("large ids", adversary.large_id_cases())
            self._between_frames(adversary.cases)
            if (capabilities := self._tester.capabilities).circles:
                circles = touching_circles(capabilities, adversary.dims, self._world, self._seed)
                self._play_within_budget(None, itertools.islice(circles, MAX_CASES // 10))
            self._play_within_budget(
                None, near_misses.nudged(cases_to_nudge, self._world, self._seed)
            )

    def _small_questions(self) -> None:
        if not self._tester.questions:
            return
        sizes = self._cell_sizes
        cases = itertools.chain(self._lattices.corners(sizes), self._lattices.ordinary(sizes))
        count, spent = MAX_CASES // 2 + MIN_CASES, 0.0
        with watcher().task("Asking awkward questions", count) as advance:
            for case in itertools.islice(cases, count):
                spent += self._play(case).slowest * len(case)
                advance(1)
                if spent > QUESTION_SECONDS:
                    break

    def _across_seams(self) -> None:
        count, spent, sizes = MAX_CASES // 3 + MIN_CASES, 0.0, self._cell_sizes
        with watcher().task("Trying worlds that wrap", count) as advance:
            for number, case in enumerate(itertools.islice(self._seams.cases(sizes), count)):
                spent += self._play(case).slowest * len(case)
                advance(1)
                if number >= MIN_CASES and spent > QUESTION_SECONDS:
                    break
                if spent > MAX_SEARCH_SECONDS:
                    self._verdict.notes.append("It is too slow for every kind of seam to be tried.")
                    break
            self._between_frames(self._seams.cases)

    def _between_frames(self, cases: Callable[[], Iterable[Case]]) -> None:
        """Tests bodies that cross between frames, and contacts that end as objects move or go."""
        tester, original_workload = self._tester, self._tester.workload
        for workload in (SweptWorkload(), EventsWorkload()):
            capabilities, dims = tester.capabilities, self._adversary.dims[0]
            if not workload.obstacle(capabilities, dims, capabilities.dtypes[0]):
                tester.workload, moving = workload, (case for case in cases() if len(case) > 1)
                self._play_within_budget(None, itertools.islice(moving, MAX_CASES // 50))
        tester.workload = original_workload

    def _play_within_budget(self, label: str | None, cases: Iterable[Case]) -> None:
        spent = 0.0
        for case in cases:
            if spent > PHASE_SECONDS:
                if label:
                    self._verdict.notes.append(f"It is too slow for all the {label} to be tried.")
                return
            started = time.monotonic()
            upper_bound = self._play(case).slowest * len(case)  # This leaves out any compiling.
            spent += min(upper_bound, time.monotonic() - started)

    def _extremes(self) -> None:
        """Tries extreme coordinates. Being slow on them earns a note, but is not a fault."""
        cases = self._adversary.extreme_cases()
        if self._world is None:
            cases = itertools.chain(cases, self._near_misses(near_misses.HUGE))
        self._until_exhausted("a coordinate", cases)
        if self._tester.questions:
            self._until_exhausted("a scene with questions", self._lattices.huge())

    def _until_exhausted(self, label: str, cases: Iterable[Case]) -> None:
        spent, seconds = 0.0, max(0.7, min(3 * (self._tester.slowest or 0), self._tester.timeout))
        for case in cases:
            played = self._play(case, seconds)
            spent += played.slowest * len(case)
            if played.failure or spent > PHASE_SECONDS:
                self._verdict.notes.append(
                    f"It ran out of time or memory when {label} reached "
                    f"{np.abs(all_boxes(case)).max():.0e}. Larger ones were not tried."
                )
                return

    def _many_objects(self) -> None:
        budget = max(LARGE_SECONDS, self._tester.timeout)
        reached, elapsed, exponent = 0, 0.0, 2.0
        for count in large.COUNTS:
            if reached and elapsed * (count / reached) ** exponent > budget:
                break
            case = self._large.add_questions(self._large.in_order(count), self._tester.questions, 8)
            played = self._play(case, 2 * budget)
            if played.failure:
                self._verdict.notes.append(f"At {count:,} objects: {played.failure.reason}.")
                break
            if elapsed > 0.01:
                exponent = min(max(math.log(played.slowest / elapsed, count / reached), 1.2), 2)
            reached, elapsed = count, played.slowest
        if reached and 2 * elapsed < budget:
            self._play(case := self._large.shuffled(reached), 2 * budget)
            if self._tester.capabilities.wrap and not self._wrap:
                everywhere = (True,) * case[0].frame.dims
                self._play(in_wrapped_world(case[:1], everywhere, self._world), 2 * budget)
        if reached < max(large.COUNTS, default=0):
            self._verdict.notes.append(
                "It needs too much time or memory to be tried with over "
                f"{max(reached, self._verdict.most_objects):,} "
                "objects. A longer --timeout allows more time."
            )

    def _many_answers(self) -> None:
        questions = self._tester.questions

        def crowds(count: int) -> list[Case]:
            orderly = [*self._large.rows(questions, count), self._large.pile(questions, count)]
            return orderly + [each.cloud(questions, count) for each in self._large_by_dims]

        self._play_growing_counts("boxes in one answer", large.ANSWER_SIZES, crowds)

    def _many_questions(self) -> None:
        questions, make = self._tester.questions, self._large
        self._play_growing_counts(
            "plain questions at once",
            large.BATCHES,
            lambda n: [make.counter_overflow(questions, n)],
        )
        self._play_growing_counts(
            "awkward questions at once",
            large.BATCHES,
            lambda n: [make.many_questions(questions, n)],
        )

    def _play_growing_counts(
        self, label: str, counts: Sequence[int], cases_of: Callable[[int], list[Case]]
    ) -> None:
        """Asks only the question workloads, at each count that is likely to finish in time."""
        tester, original_workload = self._tester, self._tester.workload
        if not tester.questions:
            return
        tester.workload, budget = MixedWorkload(tester.questions), tester.timeout
        reached, elapsed = 0, 0.0
        for count in counts:
            is_too_slow = reached > 0 and elapsed * count / reached > budget
            if not is_too_slow:
                elapsed = 0.0
                for case in cases_of(count):
                    played = self._play(case, 2 * budget)
                    elapsed += played.slowest
                    if is_too_slow := played.failure is not None or elapsed > 2 * budget:
                        break
            if is_too_slow:
                self._verdict.notes.append(
                    f"It needs too much time or memory to be tried with {count:,} {label}. "
                    "A longer --timeout allows more time."
                )
                break
            reached = count
        tester.workload = original_workload

    def _many_pairs(self) -> None:
        played = self._play(self._large.crowds(), max(LARGE_SECONDS, self._tester.timeout))
        if played.failure:
            self._verdict.notes.append(f"In a crowd of 900 objects: {played.failure.reason}.")

    def _many_frames(self) -> None:
        started, budget = time.monotonic(), max(LARGE_SECONDS, self._tester.timeout)
        self._play(self._large.long_run(tried := 8))
        for frames in large.LENGTHS:
            if (time.monotonic() - started) / tried * frames > budget:
                self._verdict.notes.append(
                    f"It is too slow to be tried for {frames:,} frames in a row. "
                    "A longer --timeout allows more time."
                )
                return
            started, tried = time.monotonic(), frames
            self._play(self._large.long_run(frames))

    def _note_limits(self) -> None:
        tester, notes = self._tester, self._verdict.notes
        cases = map(self._wrapped_if_needed, itertools.islice(self._adversary.cases(), 4))
        if name_of(tester.spec) != EXEC and any(
            tester.play(c, overwrite=True).failure for c in cases
        ):
            notes.append(
                "It reads the frame's arrays after update() has returned, when a game loop may "
                "have overwritten them. Copy what it keeps."
            )
        if tester.capabilities.dims is None and self._world is None:
            remedy = how_to_declare(tester.spec, "dims", [2, 3])
            notes.append(f"Only 2D was tried. For 3D too, {remedy}.")
