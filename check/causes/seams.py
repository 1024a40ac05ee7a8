"""Hypotheses about a fault in a world that wraps."""

from collections.abc import Iterator

import numpy as np

from ...core.frame import Array, Frame, periods_of, with_parts
from ...harness.verify import geometry
from ...harness.workloads.step import Step, replaced, with_rows
from ..cases.case import Case, all_boxes, laps_to_world, mapped, moved_by_laps
from .hypothesis import FailingCase, Hypothesis

_LARGE_LENGTH = 1000  # A world of this length has several cells in nearly any grid.
_ROUND_LENGTH = 9600  # Nearly all the sizes that people give their cells divide this.
_ODD_OFFSETS = (13, 37, 71)  # Hardly any cell size divides a length plus each of these.


def unwanted_wrapping(fault: FailingCase) -> Iterator[Hypothesis]:
    frame = fault.frame
    if not fault.tester.capabilities.wrap or all(frame.wrap) or frame.world is None:
        return
    if fault.failure.kind != "extra" or not np.less(*np.split(frame.world, 2)).all():
        return
    everywhere = (True,) * frame.dims
    joined = [
        Step(with_parts(step.frame, world=frame.world, wrap=everywhere), step.inputs)
        for step in fault.case
    ]
    yield Hypothesis(
        "its answer is right for a world that wraps on every axis: does it read which axes do? "
        "If yours always do, add --wrap",
        [joined],
        keeps_answer=False,
    )


def _axes(chosen: Array) -> str:
    return " and ".join("xyz"[axis] for axis in np.flatnonzero(chosen))


class SeamHypotheses:
    """The last frame must wrap, and have at least one box at fault."""

    def __init__(self, fault: FailingCase) -> None:
        self._case, self._failure, self._rows = fault.case, fault.failure, fault.rows
        self._frame = frame = fault.frame
        assert frame.world is not None
        self._wrap, self._periods = np.array(frame.wrap), periods_of(frame)
        self._low, self._high = np.split(frame.world, 2)
        centre = geometry.centres(frame.boxes[self._rows[:1]])
        self._anchor = (centre + laps_to_world(frame, centre) * self._periods)[0]

    def all(self) -> Iterator[Hypothesis]:
        """Yields the hypotheses, from the most specific to the most general."""
        yield from self._lap_hypotheses()
        yield from self._copy_hypotheses()
        yield from self._corner_hypotheses()
        yield from self._width_hypotheses()
        yield from self._length_hypotheses()
        yield from self._seam_hypotheses()

    def _laps_to_anchor(self, frame: Frame, points: Array) -> Array:
        return geometry.laps_between(points, self._anchor, periods_of(frame))

    def _crossed_axes(self) -> Array:
        """Returns the axes whose seam runs through or between the boxes and questions at fault."""
        last = with_rows(self._case[-1], np.array(self._rows))
        low, high = np.hsplit(all_boxes(moved_by_laps([last], self._laps_to_anchor)), 2)
        return ((low <= self._low) | (high >= self._high)).any(axis=0) & self._wrap

    def _centred(self, axes: Array) -> Case:
        """Returns the case with the fault moved to the middle of the world along `axes`."""
        shift = self._low / 2 + self._high / 2 - self._anchor
        shift = np.where(self._periods > 8, np.round(shift), shift) * axes
        return moved_by_laps(
            mapped(self._case, lambda boxes: boxes + np.tile(shift, 2)), laps_to_world
        )

    def _lengthened(self, lengths: Array) -> Case:
        """Returns the case in a longer world, with the same layout at the seam near the fault."""
        world = np.concatenate([self._low, np.where(self._wrap, self._low + lengths, self._high)])
        # Gather everything around the copy of the fault that is nearest to the min corner.
        near = self._anchor + geometry.laps_between(self._anchor, self._low, self._periods) * (
            self._periods
        )
        gathered = moved_by_laps(
            self._case, lambda frame, points: geometry.laps_between(points, near, self._periods)
        )
        return moved_by_laps([replaced(step, world=world) for step in gathered], laps_to_world)

    def _lap_hypotheses(self) -> Iterator[Hypothesis]:
        *earlier, last = self._case
        fault = self._failure.difference
        if not fault or fault.kind != "missed" or len(last.inputs.get("ray_starts", ())) != 1:
            return
        start, end = last.inputs["ray_starts"], last.inputs["ray_ends"]
        direction, time = end - start.astype(np.float64), fault.values[-1]
        laps = (np.abs(direction[0]) / np.where(self._wrap, self._periods, np.inf)).max()
        if not 1 < laps * time < np.inf:
            return
        ends = (start + direction * (time + fraction / laps) for fraction in (-0.75, 0.125))
        names = "ray_starts", "ray_ends"
        shorter = {name: each.astype(start.dtype) for name, each in zip(names, ends, strict=True)}
        yield Hypothesis(
            f"the ray goes round the world {laps * time:.2g} times before it hits, and passes when "
            "it starts in its last lap: is it followed across the seam only once?",
            [moved_by_laps([*earlier, replaced(last, **shorter)], laps_to_world)],
        )

    def _copy_hypotheses(self) -> Iterator[Hypothesis]:
        """Boxes and questions may be given at any of their copies."""
        in_world, everything = moved_by_laps(self._case, laps_to_world), all_boxes(self._case)
        lowest = everything[:, : self._frame.dims].min(axis=0)
        shortfall = np.where(self._wrap, np.maximum(self._low, 0) - lowest, 0).clip(0)
        with np.errstate(all="ignore"):
            places = np.vstack([geometry.centres(everything), *np.hsplit(everything, 2)])
            round_up = (np.mod(places - self._low, self._periods) == self._periods).any(axis=0)
        if (round_up := round_up & self._wrap).any():
            yield Hypothesis(
                f"a centre or a side lies a hair below the world's min along {_axes(round_up)}, "
                "and it passes when all is moved up by a world: does its remainder round to the "
                "world's whole length, which is past the last cell?",
                [moved_by_laps(self._case, lambda *_: round_up * 1.0)],
            )
        elif shortfall.any():
            laps = np.ceil(shortfall / np.where(self._wrap, self._periods, 1))
            yield Hypothesis(
                f"a coordinate lies below zero or the world's min along {_axes(shortfall > 0)}, "
                "and it passes when all is moved up by whole worlds: is it rounded toward zero, or "
                "is the remainder of a negative number negative, as with fmod, or with % in C, C#, "
                "Java and JavaScript?",
                [moved_by_laps(self._case, lambda *_, k=k: laps + k * (laps > 0)) for k in (0, 2)],
            )
        if not np.array_equal(all_boxes(in_world), everything):
            yield Hypothesis(
                "something is given at a copy outside the world, and it passes when that is "
                "brought inside: is each coordinate reduced by the world's length?",
                [in_world],
            )

    def _corner_hypotheses(self) -> Iterator[Hypothesis]:
        crossed = self._crossed_axes()
        if crossed.sum() > 1 and self._failure.kind == "missed":
            yield Hypothesis(
                "they meet across a corner of the world, and pass when they meet across only one "
                "of its sides: is the diagonal copy or neighbour left out?",
                [self._centred(axis) for axis in np.eye(len(crossed), dtype=bool)[crossed]],
            )

    def _width_hypotheses(self) -> Iterator[Hypothesis]:
        low, high = np.hsplit(self._frame.boxes[self._rows].astype(np.float64), 2)
        total_width, widest = (high - low).sum(axis=0), (high - low).max(axis=0)
        if self._failure.kind == "repeated":
            wide, min_length = self._wrap & (total_width >= self._periods), total_width
            cause = (
                f"together they are as wide as the world along {_axes(wide)}, and pass when it is "
                "a little longer: is a pair reported once for each way round?"
            )
        else:
            wide, min_length = self._wrap & (2 * widest >= self._periods), 2 * widest
            cause = (
                f"a box spans half the world or more along {_axes(wide)}, and passes when the "
                "world is longer: is every box taken to be narrow?"
            )
        if wide.any():
            lengths = np.where(wide, np.ceil(1.0625 * min_length), self._periods)
            yield Hypothesis(cause, [self._lengthened(lengths)])

    def _length_hypotheses(self) -> Iterator[Hypothesis]:
        sizes = " by ".join(f"{length:g}" for length in self._periods[self._wrap])
        # Until the last experiment, a side that is longer than another stays so.
        _, ranks = np.unique(self._periods, return_inverse=True)
        large_lengths = (
            np.ceil(np.maximum(3 * self._periods, _LARGE_LENGTH)) + ranks * _LARGE_LENGTH
        )
        same_remainders = self._lengthened(self._periods + _ROUND_LENGTH)
        yield Hypothesis(
            f"the world is only {sizes} long, and it passes when that is much longer: with one or "
            "two cells along an axis, is a cell its own neighbour, or the same one on both sides?",
            [
                same_remainders,
                *(self._lengthened(large_lengths + offset) for offset in _ODD_OFFSETS),
            ],
        )
        multiples = np.ceil(self._periods / _ROUND_LENGTH) + ranks
        yield Hypothesis(
            f"the world is {sizes} long, and it passes when that is a multiple of "
            f"{_ROUND_LENGTH:,}: does the size of a cell fail to divide the world, so that the "
            "last one is too narrow?",
            [self._lengthened((multiples + extra) * _ROUND_LENGTH) for extra in (0, 1)],
        )
        if np.ptp(self._periods[self._wrap]):
            longest = np.full(len(self._periods), self._periods.max())
            yield Hypothesis(
                f"the world is {sizes} long, and it passes when its sides are equal: "
                "is one length, or one number of cells, used for every axis?",
                [self._lengthened(longest + offset) for offset in (0, *_ODD_OFFSETS)],
            )

    def _seam_hypotheses(self) -> Iterator[Hypothesis]:
        if not (crossed := self._crossed_axes()).any():
            return
        cause = f"they lie at the seam along {_axes(crossed)}, and pass when moved away from it"
        if self._failure.kind == "repeated":
            cause += ": is the pair found once on each side, through its copies?"
        yield Hypothesis(cause, [self._centred(crossed)])
