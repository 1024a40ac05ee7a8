"""Sound sleeping bodies: the pairs of two that have lain still for a while are not looked for."""

import numpy as np
from stateless import overlapping

from cbench.core.frame import Array, Frame

FRAMES_TO_SLEEP = 30


class Sleeping:
    boxes = np.empty((0, 0))

    def update(self, frame: Frame) -> None:
        before, self.boxes = self.boxes, frame.boxes.astype(float)
        if before.shape != self.boxes.shape:
            before, self.found = self.boxes, overlapping(self.boxes)
            self.rested = np.zeros(len(before), int)
        moved = np.abs(self.boxes - before).max(axis=1) > 0
        self.rested = np.where(moved, 0, self.rested + 1)
        asleep = self.rested >= FRAMES_TO_SLEEP
        if not asleep.all():
            fresh = overlapping(self.boxes)
            kept = self.found[asleep[self.found].sum(axis=1) == 2]
            self.found = np.vstack([kept, fresh[asleep[fresh].sum(axis=1) < 2]])

    def pairs(self) -> Array:
        return self.found
