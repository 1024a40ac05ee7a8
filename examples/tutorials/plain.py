"""Brute force, a grid and a quadtree, written as a tutorial would: with objects and lists.

    cbench run --strategy "exec:method=quadtree,max_objects=8 python3 plain.py" --n 500

The program times itself, so that making the objects is not counted: a game has them already.
plain.js has the same three in JavaScript.
"""

import sys
import time


class Thing:
    def __init__(self, row, left, top, right, bottom):
        self.row = row
        self.left, self.top, self.right, self.bottom = left, top, right, bottom


def overlap(a, b):
    return a.left <= b.right and b.left <= a.right and a.top <= b.bottom and b.top <= a.bottom


def brute_force_pairs(things):
    pairs = []
    for index, a in enumerate(things):
        for b in things[index + 1 :]:
            if overlap(a, b):
                pairs.append((a.row, b.row))
    return pairs


def grid_pairs(things, cell):
    """Each thing goes in the cell of its centre, so no thing may be wider than a cell."""
    cells = {}
    for thing in things:
        x = int((thing.left + thing.right) / 2 // cell)
        y = int((thing.top + thing.bottom) / 2 // cell)
        cells.setdefault((x, y), []).append(thing)
    pairs = []
    for (x, y), members in cells.items():
        for index, a in enumerate(members):
            for b in members[index + 1 :]:
                if overlap(a, b):
                    pairs.append((a.row, b.row))
        # The other four neighbours will look at this cell.
        for neighbour in ((x + 1, y), (x - 1, y + 1), (x, y + 1), (x + 1, y + 1)):
            for b in cells.get(neighbour, ()):
                for a in members:
                    if overlap(a, b):
                        pairs.append((a.row, b.row))
    return pairs


class Node:
    def __init__(self, left, top, right, bottom, max_objects, levels_left):
        self.left, self.top, self.right, self.bottom = left, top, right, bottom
        self.x, self.y = (left + right) / 2, (top + bottom) / 2
        self.max_objects, self.levels_left = max_objects, levels_left
        self.things, self.children = [], []

    def child_for(self, thing):
        """The child that holds all of the thing, or None if it lies on a split line."""
        if thing.right < self.x:
            column = 0
        elif thing.left > self.x:
            column = 1
        else:
            return None
        if thing.bottom < self.y:
            return self.children[column]
        if thing.top > self.y:
            return self.children[column + 2]
        return None

    def insert(self, thing):
        if self.children and (child := self.child_for(thing)):
            child.insert(thing)
            return
        self.things.append(thing)
        if len(self.things) > self.max_objects and not self.children and self.levels_left > 0:
            self.split()

    def split(self):
        limits = self.max_objects, self.levels_left - 1
        self.children = [
            Node(self.left, self.top, self.x, self.y, *limits),
            Node(self.x, self.top, self.right, self.y, *limits),
            Node(self.left, self.y, self.x, self.bottom, *limits),
            Node(self.x, self.y, self.right, self.bottom, *limits),
        ]
        things, self.things = self.things, []
        for thing in things:
            self.insert(thing)

    def retrieve(self, thing, found):
        """Add the things of this node, and of every node below it that the thing reaches."""
        found.extend(self.things)
        if not self.children:
            return
        if thing.top < self.y:
            if thing.left < self.x:
                self.children[0].retrieve(thing, found)
            if thing.right >= self.x:
                self.children[1].retrieve(thing, found)
        if thing.bottom >= self.y:
            if thing.left < self.x:
                self.children[2].retrieve(thing, found)
            if thing.right >= self.x:
                self.children[3].retrieve(thing, found)

    def find_pairs(self, pairs):
        """Without `retrieve`: test each thing against the rest of its node, and the nodes below."""
        for k, a in enumerate(self.things):
            self.test_from(k + 1, a, pairs)
        for child in self.children or ():
            child.find_pairs(pairs)

    def test_from(self, first, thing, pairs):
        for other in self.things[first:]:
            if overlap(thing, other):
                pairs.append((thing.row, other.row))
        if not self.children:
            return
        if thing.top < self.y:
            if thing.left < self.x:
                self.children[0].test_from(0, thing, pairs)
            if thing.right >= self.x:
                self.children[1].test_from(0, thing, pairs)
        if thing.bottom >= self.y:
            if thing.left < self.x:
                self.children[2].test_from(0, thing, pairs)
            if thing.right >= self.x:
                self.children[3].test_from(0, thing, pairs)


def quadtree_pairs(things, world, max_objects, max_depth, search="retrieve"):
    root = Node(*world, max_objects, max_depth)
    for thing in things:
        root.insert(thing)
    pairs = []
    if search == "down":
        root.find_pairs(pairs)
        return pairs
    for a in things:
        candidates = []
        root.retrieve(a, candidates)
        for b in candidates:
            if a.row < b.row and overlap(a, b):
                pairs.append((a.row, b.row))
    return pairs


# The rest of this file speaks cbench's protocol.


def find_pairs(things, world, settings):
    if settings["method"] == "brute":
        return brute_force_pairs(things)
    if settings["method"] == "grid":
        return grid_pairs(things, float(settings["cell"]))
    limits = int(settings["max_objects"]), int(settings["max_depth"])
    return quadtree_pairs(things, world, *limits, settings["search"])


def main():
    settings = {"method": "quadtree", "cell": "32", "max_objects": "8", "max_depth": "12"}
    settings["search"] = "retrieve"
    things, world = [], []
    for line in sys.stdin:
        command, *words = line.split()
        if command == "cbench":
            print("setting method quadtree brute grid quadtree")
            print("setting search retrieve retrieve down")
            print("setting cell 32.0 1 4096")
            print("setting max_objects 8 1 512")
            print("setting max_depth 12 0 24")
            print("ready 1 dims=2 jit=false", flush=True)
        elif command == "set":
            settings[words[0]] = words[1]
        elif command == "update":
            world = [float(word) for word in next(sys.stdin).split()]
            things = []
            for row in range(int(words[0])):
                _, *corners = next(sys.stdin).split()
                things.append(Thing(row, *map(float, corners)))
            print("updated 0", flush=True)
        elif command == "pairs":
            start = time.perf_counter_ns()
            pairs = find_pairs(things, world, settings)
            elapsed = time.perf_counter_ns() - start
            lines = [f"{a} {b}" for a, b in pairs]
            print(f"found {len(pairs)} {elapsed}", *lines, sep="\n", flush=True)


if __name__ == "__main__":
    main()
