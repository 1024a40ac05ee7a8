# The easy case, and the one that grids are made for.
version: 1
description: Boxes of like size, spread evenly, all moving
groups:
  - {size: [8, 24], place: uniform, motion: {kind: linear, speed: [1, 4]}}
