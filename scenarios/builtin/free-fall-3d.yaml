# A cloud of boxes drops onto the floor, and settles there.
version: 1
description: Boxes fall into a dense 3D heap
dims: 3
start: 30
groups:
  - size: [8, 24]
    place: uniform
    motion: {kind: gravity, fall: 120, bounce: 0.2, packing: 0.6}
