"""A sound neighbour list, which keeps the pairs within a skin until a box has moved too far."""

import numpy as np
from stateless import overlapping, still_overlapping, widened

from cbench.core.frame import Array, Frame

SKIN = 2.0


class NeighbourList:
    searched = np.empty((0, 0))

    def update(self, frame: Frame) -> None:
        self.boxes = frame.boxes.astype(float)
        if self.boxes.shape != self.searched.shape or self.has_moved():
            self.searched = self.boxes
            self.near = overlapping(widened(self.boxes, SKIN / 2))

    def has_moved(self) -> bool:
        """Two boxes may close the skin by half each."""
        falls = self.searched[:, :2] - self.boxes[:, :2]
        rises = self.boxes[:, 2:] - self.searched[:, 2:]
        return bool((falls >= SKIN / 2).any() or (rises >= SKIN / 2).any())

    def pairs(self) -> Array:
        return still_overlapping(self.near, self.boxes)
