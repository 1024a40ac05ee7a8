"""Sound fattened boxes, whose pairs are remembered until a box leaves its fat one."""

import numpy as np
from stateless import overlapping, still_overlapping, widened

from cbench.core.frame import Array, Frame

MARGIN = 3.0


class Fattened:
    fat = np.empty((0, 0))

    def update(self, frame: Frame) -> None:
        boxes = self.boxes = frame.boxes.astype(float)
        if boxes.shape != self.fat.shape:
            self.fat = widened(boxes, MARGIN)
            self.near = overlapping(self.fat)
        left = (boxes[:, :2] < self.fat[:, :2]).any(axis=1)
        left |= (boxes[:, 2:] > self.fat[:, 2:]).any(axis=1)
        if left.any():
            self.fat[left] = widened(boxes[left], MARGIN)
            found = overlapping(self.fat)
            kept = self.near[left[self.near].sum(axis=1) == 0]
            self.near = np.vstack([kept, found[left[found].sum(axis=1) > 0]])

    def pairs(self) -> Array:
        return still_overlapping(self.near, self.boxes)
