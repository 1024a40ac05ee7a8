# The scene changes character: fast and sparse at first, then dense and at rest.
version: 1
description: Boxes fall into a dense heap
start: 60  # By frame 0, a quarter of the boxes have landed.
groups:
  - size: [8, 24]
    place: uniform
    motion: {kind: gravity, fall: 120, bounce: 0.2, packing: 1}
