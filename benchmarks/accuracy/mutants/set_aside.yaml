# The mutants that change no answer, by the reason. Each is a function and its changed line.

It changes only the shape of the tree, and a box still lies within its node:
  - "tree.insert: if not not self.children and len(self.items) > 4 and self.depth < 12:"
  - "tree.insert: if not self.children and len(self.items) > 5 and self.depth < 12:"
  - "tree.insert: if not self.children and len(self.items) > 3 and self.depth < 12:"
  - "tree.insert: if not self.children and len(self.items) > 4 and self.depth < 13:"
  - "tree.insert: if not self.children and len(self.items) > 4 and self.depth < 11:"
  - "tree.split: x, y = (x0 + x1) / 3, (y0 + y1) / 2"
  - "tree.split: x, y = (x0 + x1) / 1, (y0 + y1) / 2"
  - "tree.split: x, y = (x0 + x1) / 2, (y0 + y1) / 3"
  - "tree.split: x, y = (x0 + x1) / 2, (y0 + y1) / 1"
  - "tree.split: self.children = [Node(bounds, self.depth + 2) for bounds in quarters]"
  - "tree.build: self.root = Node([min(lefts), min(tops), max(rights), max(bottoms)], 1)"
  - "tree.build: self.root = Node([min(lefts), min(tops), max(rights), max(bottoms)], -1)"
  - "tree.split: x, y = (x0 - x1) / 2, (y0 + y1) / 2"
  - "tree.split: x, y = (x0 + x1) / 2, (y0 - y1) / 2"
  - "tree.split: x, y = (x0 + x1) * 2, (y0 + y1) / 2"
  - "tree.split: x, y = (x0 + x1) / 2, (y0 + y1) * 2"
  - "tree.insert: if not self.children and len(self.items) >= 4 and self.depth < 12:"
  - "tree.insert: if not self.children and len(self.items) < 4 and self.depth < 12:"
  - "tree.holds: in_x = outer[0] < inner[0] and inner[2] <= outer[2]"
  - "tree.holds: in_x = outer[0] <= inner[0] and inner[2] < outer[2]"
  - "tree.holds: return in_x and outer[1] < inner[1] and inner[3] <= outer[3]"
  - "tree.holds: return in_x and outer[1] <= inner[1] and inner[3] < outer[3]"
  - "tree.insert: if not self.children and len(self.items) > 4 and self.depth > 12:"
  - "tree.insert: if not self.children and len(self.items) > 4 and self.depth <= 12:"
  - "tree.insert: if self.children and len(self.items) > 4 and self.depth < 12:"
  - "tree.insert: for child in []:"

It changes only the bounds of a tree that holds nothing:
  - "tree.build: lefts, tops, rights, bottoms = zip(*self.boxes or [[1.0] * 4], strict=False)"
  - "tree.build: lefts, tops, rights, bottoms = zip(*self.boxes or [[-1.0] * 4], strict=False)"

It changes only the size of the cells:
  - "grid.__init__: def __init__(self, cell: float = 33) -> None:"
  - "grid.__init__: def __init__(self, cell: float = 31) -> None:"

It looks at more cells or boxes than it needs to, and each box is still tested:
  - "sweep.pairs: continue"
  - "sweep.first_hit: continue"
  - "tree.first_hit: if entry(start, end, node.bounds) > best[0]:"
  - "grid.cells_of: for y in range(top, bottom + 2):"
  - "grid.cells_of: for x in range(left, right + 2):"
  - "grid.first_hit: if min(across, down) > min(best[0], 2):"
  - "grid.ring: for along in range(-far, far + 2):"
  - "grid.neighbours: far = -1"
  - "grid.neighbours: if len(away) == len(self.boxes) or (len(best) == k and best[-1][0] <= far / self.size):"
  - "grid.neighbours: if len(away) == len(self.boxes) or (len(best) == k and best[-1][0] < far * self.size):"

It visits the same cells, nodes or pairs in another order:
  - "sweep.neighbours: if gap_before <= gap_after:"
  - "tree.pairs: return [(i, j) for i, box in enumerate(self.boxes) for j in self.in_box(box) if i > j]"
  - "tree.neighbours: stack += sorted(node.children, key=lambda child: distance(point, child.bounds))"
  - "grid.ring: yield from ((x - along, y - far), (x + along, y + far))"
  - "grid.ring: yield from ((x + along, y - far), (x - along, y + far))"
  - "grid.ring: yield from ((x - far, y - along), (x + far, y + along))"
  - "grid.ring: yield from ((x - far, y + along), (x + far, y - along))"

It gives up where the best could only be tied, and of boxes that tie, any is right:
  - "sweep.first_hit: if x1 > x0 and (self.boxes[row][0] - x0) / (x1 - x0) >= best[0]:"
  - "sweep.neighbours: if len(best) == k and min(gap_before, gap_after) >= best[-1][0]:"
  - "tree.neighbours: if distance(point, node.bounds) >= limit:"

A count never passes the number that it is compared with:
  - "sweep.neighbours: if len(best) >= k and min(gap_before, gap_after) > best[-1][0]:"
  - "tree.neighbours: limit = -worst_first[0][0] if len(worst_first) >= k else math.inf"
  - "grid.neighbours: if len(away) >= len(self.boxes) or (len(best) == k and best[-1][0] <= far * self.size):"
  - "grid.neighbours: if len(away) == len(self.boxes) or (len(best) >= k and best[-1][0] <= far * self.size):"

The two values cannot be equal there, or an earlier test has dealt with that:
  - "shapes.entry: if step <= 0:"
  - "grid.first_hit: if across < down or (across <= down and x1 > x0):"
  - "grid.leaving: edge = index + 1 if finish >= begin else index"
  - "grid.first_hit: if across < down or (across == down and x1 >= x0):"
  - "grid.first_hit: x += 1 if x1 >= x0 else -1"
  - "grid.first_hit: y += 1 if y1 >= y0 else -1"

The cell with the corner of an overlap is the least that both boxes are in:
  - "grid.pairs: if overlap(a, b) and self.cell_of(max(a[0], b[0]), max(a[1], b[1])) >= cell:"

It changes only how wide the skin or the margin is, or how soon a body sleeps:
  - "skin.top: SKIN = 3.0"
  - "skin.top: SKIN = 1.0"
  - "skin.update: self.near = overlapping(widened(self.boxes, SKIN / 1))"
  - "skin.update: self.near = overlapping(widened(self.boxes, SKIN * 2))"
  - "fattened.top: MARGIN = 4.0"
  - "fattened.top: MARGIN = 2.0"
  - "sleeping.top: FRAMES_TO_SLEEP = 31"
  - "sleeping.top: FRAMES_TO_SLEEP = 29"
  - "sleeping.update: self.rested = np.where(moved, 1, self.rested + 1)"
  - "sleeping.update: self.rested = np.where(moved, -1, self.rested + 1)"
  - "sleeping.update: self.rested = np.where(moved, 0, self.rested + 2)"
  - "sleeping.update: asleep = self.rested > FRAMES_TO_SLEEP"

It only searches again sooner than it needs to, or always:
  - "skin.has_moved: return bool((falls >= SKIN / 3).any() or (rises >= SKIN / 2).any())"
  - "skin.has_moved: return bool((falls >= SKIN / 2).any() or (rises >= SKIN / 3).any())"
  - "fattened.update: left |= (boxes[:, 2:] >= self.fat[:, 2:]).any(axis=1)"
  - "fattened.update: left = (boxes[:, :2] <= self.fat[:, :2]).any(axis=1)"
  - "sleeping.update: moved = np.abs(self.boxes - before).max(axis=1) > -1"
  - "sleeping.update: moved = np.abs(self.boxes - before).max(axis=1) >= 0"
  - "sleeping.update: self.rested = np.where(moved, 0, self.rested + 0)"
  - "sleeping.update: self.rested = np.where(moved, 0, self.rested - 1)"

A box that has moved by just half the skin is still within its widened box:
  - "skin.has_moved: return bool((falls > SKIN / 2).any() or (rises >= SKIN / 2).any())"
  - "skin.has_moved: return bool((falls >= SKIN / 2).any() or (rises > SKIN / 2).any())"

No frame has the shape of the first array, whichever it is:
  - "skin.top: searched = np.empty((1, 0))"
  - "skin.top: searched = np.empty((0, 1))"
  - "fattened.top: fat = np.empty((1, 0))"
  - "fattened.top: fat = np.empty((0, 1))"
  - "sleeping.top: boxes = np.empty((1, 0))"
  - "sleeping.top: boxes = np.empty((0, 1))"

Of a pair, no fewer than none and no more than two can be counted:
  - "fattened.update: kept = self.near[left[self.near].sum(axis=1) <= 0]"
  - "sleeping.update: kept = self.found[asleep[self.found].sum(axis=1) >= 2]"
