"""What a fault depends on, found by experiment.

Each trait comes with *controls*: the same case without that trait. It is claimed only if they all
pass, and if the fault could have shown in them. So two boxes at fault must still overlap, or still
be apart. A question must have the same right answer, and the wrong one must still be wrong.
"""

from collections.abc import Callable, Iterator

import numpy as np

from ...core.frame import Array, Frame, first_bad_box, periods_of, with_parts
from ...core.text import plural
from ...harness.verify import geometry
from ...harness.workloads.kinds.circles import Circles, circles_of, graze, measure
from ...harness.workloads.kinds.pairs import Pairs
from ...harness.workloads.step import Arrays, Step, replaced, with_rows
from ...harness.workloads.workload import question_count
from ...strategies.foreign.declarations import how_to_declare
from ..cases.case import (
    Case,
    Failure,
    Played,
    all_boxes,
    all_ids,
    first_rows,
    mapped,
    most_objects,
    with_objects,
    with_questions,
    within,
    wraps,
)
from ..shrinking.shrink import FEW
from ..shrinking.threshold import round_number_between
from ..trials.jobs import Judge
from ..trials.tester import Tester
from .questions import ODDITIES
from .seams import SeamOddities

_MANY_TIMES = 8
_NUDGES = 16
# Moving a box by one of these keeps its place within a cell of most grids.
_WHOLE_CELLS = (960, 1000, 1024, 4096)


def _depths(boxes: Array) -> Array:
    """How far all the boxes overlap on each axis. A gap is negative."""
    low, high = np.hsplit(boxes.astype(np.float64), 2)
    return high.min(axis=0) - low.max(axis=0)


def _meet(frame: Frame, pair: Array) -> bool | None:
    """Whether two boxes do, by the shortest way. None if they may be reported or not."""
    if not any(frame.wrap):
        return bool(_depths(pair).min() >= 0)
    first, second = pair[:1], pair[1:]
    if geometry.graze_across_seam(frame, first, second)[0]:
        return None
    second = geometry.nearest_copies(second, geometry.centres(first), periods_of(frame))
    return bool(geometry.gaps(first, second).max() <= 0)


def _touch(frame: Frame, pair: Array) -> bool | None:
    """Likewise for their circles."""
    both = np.array([[0, 1]])
    if graze(with_parts(frame, boxes=pair), both)[0]:
        return None
    return bool(np.less_equal(*measure(circles_of(pair), both, periods_of(frame))))


class Experiments:
    def __init__(
        self,
        tester: Tester,
        case: Case,
        failure: Failure,
        play: Callable[[Case], Played],
        bounds: Array | None,
    ) -> None:
        self._spec, self._case, self._failure, self._play = tester.spec, case, failure, play
        self._tester, self._bounds = tester, bounds
        self._asked = (
            failure.workload if failure.workload and failure.workload.input_names else None
        )
        self._frame, fault = case[-1].frame, failure.difference
        named = fault is not None and fault.kind != "invalid" and bool(fault.rows)
        self._rows = list(fault.rows) if fault and named else list(range(len(self._frame)))
        self._is_pair = named and len(self._rows) == 2 and isinstance(failure.workload, Pairs)
        self._is_of_circles = named and isinstance(failure.workload, Circles)
        self._boxes = self._frame.boxes[self._rows].astype(np.float64)
        self.threshold: int | None = None  # the fewest objects that fail, if they are many

    def traits(self) -> list[str]:
        if len(self._frame) < 2 and not self._failure.difference and not self._asked:
            return list(self._of_emptiness())
        found = [*self._of_count(), *self._of_history(), *self._of_labels()]
        if of_batch := list(self._of_batch()):
            return found + of_batch
        if len(all_boxes(self._case)) > FEW:
            return [*found, *self._of_question(only_k=True)]
        if unasked := list(self._of_unasked_wrapping()):
            return found + unasked
        if self._is_of_circles and (of_circles := list(self._of_circles())):
            return found + of_circles
        if wraps(self._case):
            return [*found, *self._of_seams()]
        if rounding := list(self._of_rounding()):
            # Any other change would round differently too, and so pass by chance.
            return found + rounding
        found += list(self._of_question()) or self._of_grazing()
        if not len(self._frame):
            return [*found, *self._of_emptiness()]
        found += [*self._of_shape(), *self._of_place()]
        if self._is_pair:
            found += [*self._of_gap(), *self._of_company(), *self._of_direction()]
        return found

    def _passes(self, *controls: Case) -> bool:
        return all(self._could_fail(c) and not self._play(c).failure for c in controls)

    def _could_fail(self, control: Case) -> bool:
        if first_bad_box(all_boxes(control)):
            return False
        if not self._tester.allows(control):
            return False
        frame = control[-1].frame
        if self._asked and np.array_equal(frame.ids, self._frame.ids):
            return self._judged(control[-1]) == self._judged(self._case[-1])
        pair = frame.boxes[np.isin(frame.ids, self._frame.ids[self._rows])]
        if self._is_of_circles and len(pair) == 2:
            return _touch(frame, pair) == _touch(self._frame, self._frame.boxes[self._rows])
        if not self._is_pair or len(pair) != 2:
            return True
        return _meet(frame, pair) == _meet(self._frame, self._boxes)

    def _judged(self, step: Step) -> tuple[list[int], str | None]:
        """The rows of the right answer, and what is wrong with the answer that it first gave."""
        assert self._asked
        rows, fault = self._tester.workers.trusted(Judge(self._asked, step, self._failure.answer))
        return rows, fault and fault.kind

    def _with(self, boxes: Array) -> Case:
        """The case with other boxes in place of those at fault."""
        changed = self._frame.boxes.copy()
        with np.errstate(over="ignore"):
            changed[self._rows] = boxes
        return [*self._case[:-1], replaced(self._case[-1], boxes=changed)]

    def _moved(self, by: Array | float) -> Case:
        shift = np.tile(np.broadcast_to(by, self._frame.dims), 2)
        return mapped(self._case, lambda boxes: boxes + shift)

    def _of_seams(self) -> Iterator[str]:
        """The other experiments change a scene in ways that take no account of the seam."""
        if self._rows and any(self._frame.wrap):
            for words, controls in SeamOddities(self._case, self._failure, self._rows).suspicions():
                if self._passes(*controls):
                    yield words
                    break
        if self._is_pair:
            yield from self._of_company()

    def _of_circles(self) -> Iterator[str]:
        centres, radii = circles_of(self._boxes)
        length, reach = measure((centres, radii), np.array([[0, 1]]), periods_of(self._frame))

        def with_radii(radii: Array) -> Case:
            return self._with(np.hstack([centres - radii[:, None], centres + radii[:, None]]))

        if length == reach and self._passes(with_radii(radii + (reach or 1) / 16)):
            yield "the circles only touch, and pass when they overlap: is there a < for a <=?"
        elif self._passes(with_radii(radii)):
            yield "a box is not square, and passes when it is: is its shortest side used?"
        elif self._passes(with_radii(np.full(2, radii.mean()))):
            yield "the radii differ, and pass when they are equal: is one radius used for both?"

    def _of_unasked_wrapping(self) -> Iterator[str]:
        frame = self._frame
        if not self._tester.capabilities.wrap or all(frame.wrap) or frame.world is None:
            return
        if self._failure.kind != "extra" or not np.less(*np.split(frame.world, 2)).all():
            return
        everywhere = (True,) * frame.dims
        joined = [
            Step(with_parts(step.frame, world=frame.world, wrap=everywhere), step.inputs)
            for step in self._case
        ]
        if not self._play(joined).failure:
            yield (
                "its answer is right for a world that wraps on every axis: does it read which "
                "axes do? If yours always do, add --wrap"
            )

    def _of_emptiness(self) -> Iterator[str]:
        frame, corners = self._frame, np.repeat([[10, 20], [15, 25]], self._frame.dims, axis=1)
        if self._tester.capabilities.points:
            corners = np.tile(corners[:, : frame.dims], 2)
        two = Step(Frame(corners.astype(frame.boxes.dtype)), self._case[-1].inputs)
        if self._passes(self._tester.conformed([*self._case[:-1], two])):
            yield "there is only one box" if len(frame) else "the frame is empty"

    def _of_count(self) -> Iterator[str]:
        if (count := most_objects(self._case)) <= FEW // 4:
            return
        fewer = self._play(first_rows(self._case, count - 1))
        if fewer.failure:
            return
        others = np.setdiff1d(np.arange(count), self._rows)
        if count - 1 in self._rows and len(others) and len(self._case) == 1:
            # That took away the very box at fault, so it must pass without another one too.
            without_another = with_rows(self._case[0], np.arange(count) != others[-1])
            if self._play([without_another]).failure:
                return
        name = (self._failure.workload or Pairs).name
        self.threshold, pairs = count, self._play(self._case).most_found.get(name, 0)
        before, found = (
            fewer.most_found.get(name, 0),
            (self._failure.workload or Pairs).wording.found,
        )
        limit = round_number_between(count - 3, count)
        trait = f"it fails with {count:,} objects, and passes with the first {count - 1:,} of them"
        if limit:
            trait += f": is {limit} the limit of a row's type, an array or a key?"
        yield trait
        if not limit and (limit := round_number_between(before, pairs)):
            yield (
                f"that takes the {found} from {before:,} to {pairs:,}: is "
                f"{limit} the size of a buffer?"
            )

    def _of_batch(self) -> Iterator[str]:
        if not self._asked or (count := question_count(self._asked, self._case[-1])) <= FEW // 4:
            return
        for kept in (slice(1, None), slice(None, -1)):
            if self._play(with_questions(self._case, self._asked, kept)).failure:
                return
        trait = f"it takes {count:,} questions, and passes without the first or the last of them"
        if limit := round_number_between(count - 2, count):
            trait += f": is {limit} the limit of a counter or a buffer?"
        yield trait

    def _of_history(self) -> Iterator[str]:
        *earlier, last = self._case
        if not earlier or not self._passes([last]):
            return
        yield (
            "the last frame passes alone, so something that is kept from an "
            "earlier frame is at fault"
        )
        if len(earlier) > FEW // 4:
            if self._passes(self._case[1:]):
                limit = round_number_between(len(earlier) - 1, len(self._case))
                trait = (
                    f"it fails after {len(self._case):,} frames in a row, and passes with one fewer"
                )
                if limit:
                    trait += f": is {limit} the limit of a counter or a pool?"
                yield trait
            return
        before, now = earlier[-1].frame, last.frame
        shared, old, new = np.intersect1d(before.ids, now.ids, return_indices=True)
        unmoved = before.boxes.copy()
        unmoved[old] = now.boxes[new]
        moved, gone = (
            shared[(before.boxes[old] != now.boxes[new]).any(axis=1)],
            np.setdiff1d(before.ids, shared),
        )
        reordered = shared[old != new] if len(shared) == len(now) == len(before) else shared[:0]
        changes = [
            ("moved or changed size", moved, replaced(earlier[-1], boxes=unmoved)),
            ("changed row", reordered, with_rows(earlier[-1], old[np.argsort(new)])),
            ("is gone", gone, with_rows(earlier[-1], np.sort(old))),
        ]
        for verb, ids, control in changes:
            if len(ids) and self._passes([*earlier[:-1], control, last]):
                others = f", as with {len(ids) - 1} more" if len(ids) > 1 else ""
                yield f"box {ids[0]} {verb}{others}"

    def _of_labels(self) -> Iterator[str]:
        case, ids = self._case, all_ids(self._case)
        renumbered = [replaced(s, ids=np.searchsorted(ids, s.frame.ids)) for s in case]
        if not np.array_equal(ids, np.arange(len(ids))) and not self._play(renumbered).failure:
            yield f"it passes with the ids 0, 1, 2..., and these run from {ids[0]:,} to {ids[-1]:,}"
        plain = [replaced(s, collides=np.ones_like(s.frame.collides)) for s in case]
        if not all(step.frame.collides.all() for step in case) and not self._play(plain).failure:
            yield "it passes when all layers collide"

    def _of_question(self, only_k: bool = False) -> Iterator[str]:
        *earlier, last = self._case
        if not self._asked or question_count(self._asked, last) != 1:
            return

        def asking(changes: Arrays) -> Case:
            return [*earlier, replaced(last, **changes)]

        oddities = ODDITIES.get(self._asked.name)
        for words, changes, keeps_answer, alike in oddities(last) if oddities else ():
            controls = list(map(asking, changes))
            if not keeps_answer:
                if not any(self._play(control).failure for control in controls):
                    yield words
                continue
            if only_k or not self._passes(*controls):
                continue
            if alike is None or self._play(asking(alike)).failure:
                yield words
                return  # The oddities come from the most particular to the least.

    def _of_rounding(self) -> Iterator[str]:
        """Moving a number by a few units in the last place changes nothing but the rounding."""
        values = np.unique(all_boxes(self._case))
        is_inexact = values * 64 % 1 != 0  # The others may lie on the lines of a grid, and stay.
        if not self._asked or not is_inexact.any():
            return
        most = 64 * float(np.finfo(self._frame.boxes.dtype).eps * np.abs(values).max())
        shifts = np.random.default_rng(0).uniform(-most, most, (_NUDGES, len(values)))
        controls = []
        for moved in np.where(is_inexact, values + shifts, values):
            control = mapped(self._case, lambda b, moved=moved: moved[np.searchsorted(values, b)])
            if self._could_fail(control):
                controls.append(control)
        if passed := sum(not self._play(control).failure for control in controls):
            yield (
                f"it passes {passed} of {len(controls)} times when the decimals change by less "
                f"than {most:.0e}: is one value computed in two ways that round differently?"
            )

    def _of_grazing(self) -> Iterator[str]:
        sides = np.subtract(*np.hsplit(self._boxes, 2)[::-1])
        if not self._asked or self._asked.name == "nearest":
            return
        if self._failure.kind != "missed" or not sides.all():
            return
        outward = np.hstack([-sides, sides])
        smaller = self._with(self._boxes - outward / 1024)[-1]
        if self._judged(smaller)[0] == self._judged(self._case[-1])[0]:
            return
        if self._passes(self._with(self._boxes + outward / 8)):
            yield (
                "the box is only grazed, and passes when it is larger: is there a < for a <=, or "
                "a step that rounds, such as multiplying by 1 / d in place of dividing?"
            )

    def _of_shape(self) -> Iterator[str]:
        boxes, dims = self._boxes, self._frame.dims
        sides, places = boxes[:, dims:] - boxes[:, :dims], np.arange(len(boxes))[:, None]
        longest, grow = sides.max(axis=1), np.repeat([-1, 1], dims)
        unit = longest[longest > 0].min(initial=np.inf) if sides.any() else 1
        coincident = len(boxes) > 1 and (boxes == boxes[0]).all()
        alike = f"the {len(boxes)} {'boxes' if sides.any() else 'points'} are coincident"
        if self._is_pair:
            if coincident and self._passes(self._with(boxes + places * grow * unit / 4)):
                yield alike
        elif len(boxes) > 1 and not self._failure.difference and _depths(boxes).min() >= 0:
            apart = boxes + places * 1.5 * max(longest.max(), unit)
            if self._passes(self._with(apart)):
                shared = alike if coincident else f"all {len(boxes)} boxes share a point"
                yield f"{shared}, and pass when moved apart: does a node split without end?"
                return
        flat = np.tile(sides == 0, 2)
        # Growing on one side keeps whatever lies on the other face there.
        sides_grown = (np.minimum(grow, 0), np.maximum(grow, 0)) if self._asked else ()
        thicker = (self._with(boxes + flat * way * unit / 4) for way in (grow, *sides_grown))
        if flat.any() and self._passes(*thicker):
            yield "a box has zero width, and passes when it has some"
        if (
            self._is_pair
            and len(self._frame) == 2
            and longest.max() >= _MANY_TIMES * longest.min() > 0
        ):
            low, high = np.tile((boxes[longest.argmin()] + grow * unit).reshape(2, dims), 2)
            if self._passes(self._with(boxes.clip(low, high))):
                yield f"one box is {longest.max() / longest.min():.3g} times as large as the other"

    def _of_place(self) -> Iterator[str]:
        case, dims, world = self._case, self._frame.dims, self._frame.world
        everything = all_boxes(case)
        low, high = everything[:, :dims].min(axis=0), everything[:, dims:].max(axis=0)
        if world is not None and not within(everything, world):
            wider = np.concatenate([np.minimum(low, world[:dims]), np.maximum(high, world[dims:])])
            if self._passes([replaced(step, world=wider) for step in case]):
                yield "a box lies outside the frame's world, which is only a hint"
                return
        if self._bounds is not None:
            return  # The other controls might leave the world that it was promised.
        shifts = (k * np.ceil(-low.min() / k) for k in _WHOLE_CELLS)
        positive = (self._moved(np.where(low < 0, shift, 0)) for shift in shifts)
        if low.min() < 0 and self._passes(*positive):
            yield "they pass when moved to where no coordinate is negative"
            return
        away = np.where(low < 0, -1, 1)
        if low.any() and self._passes(*(self._moved(k - low) for k in (0, 7, 23))):
            further = (self._moved(away * k) for k in (7, 23, 1000))
            if all(self._play(control).failure for control in further):
                yield (
                    "they pass when moved to the origin: if its bounds are fixed, "
                    "give them as --world"
                )

    def _of_gap(self) -> Iterator[str]:
        boxes, dims = self._boxes, self._frame.dims
        axis = int(_depths(boxes).argmin())
        depth, size = _depths(boxes)[axis], (boxes[:, dims:] - boxes[:, :dims]).max() or 1
        higher = np.zeros_like(boxes)  # moves the box that lies higher on that axis
        higher[boxes[:, axis].argmax(), [axis, dims + axis]] = 1
        if depth < 0:
            single = mapped(self._case, lambda b: b.astype(np.float32))
            blurred = _depths(single[-1].frame.boxes[self._rows]).min() >= 0
            if blurred and self._sees_only_float32(higher, axis):
                yield (
                    "float32 cannot see their gap: "
                    f"{how_to_declare(self._spec, 'dtypes', ['float32'])}"
                )
            elif self._passes(self._with(boxes + higher * (2 * size - 8 * depth))):
                yield (
                    f"they are {-depth:.2g} apart along {'xyz'[axis]}, and pass "
                    "when further apart: "
                    "is there a tolerance? If a superset is meant, "
                    f"{how_to_declare(self._spec, 'candidates', True)}"
                )
        elif depth < size / 1000 and self._passes(self._with(boxes - higher * size / 8)):
            slight = (
                f"they overlap by only {depth:.2g} along {'xyz'[axis]}"
                if depth
                else "they only touch"
            )
            yield f"{slight}, and pass when they overlap more"

    def _sees_only_float32(self, higher: Array, axis: int) -> bool:
        """Then it tells boxes apart by float32's least step, here and where that step is tiny."""
        dims, single = self._frame.dims, self._boxes.astype(np.float32)
        upper = int(higher[:, axis].argmax())
        at_zero = single.copy()
        at_zero[:, [axis, dims + axis]] -= single[1 - upper, dims + axis]
        for boxes in (single, at_zero):
            boxes[upper, axis] = np.nextafter(boxes[1 - upper, dims + axis], np.float32(np.inf))
            boxes[upper, dims + axis] = max(boxes[upper, axis], boxes[upper, dims + axis])
        return self._passes(self._with(single), self._with(at_zero))

    def _of_company(self) -> Iterator[str]:
        others = len(all_ids(self._case)) - 2
        if others and self._passes(with_objects(self._case, self._frame.ids[self._rows])):
            yield f"the pair passes without the {plural(others, 'other object')}"

    def _of_direction(self) -> Iterator[str]:
        boxes, dims, others = self._boxes, self._frame.dims, len(all_ids(self._case)) - 2
        offset = (boxes[:, :dims] + boxes[:, dims:])[1] / 2 - (boxes[:, :dims] + boxes[:, dims:])[
            0
        ] / 2
        if self._failure.kind == "missed" and dims == 2 and offset.all() and not others:
            level = [boxes - np.outer([0, 1], np.tile(offset * axis, 2)) for axis in np.eye(2)]
            if self._passes(*map(self._with, level)):
                way = "falls" if offset.prod() < 0 else "rises"
                yield (
                    f"they lie diagonally, y {way} as x rises, and pass side by side: is a "
                    "corner neighbour left out?"
                )
