# This is `uniform` in 3D, with 6% of the volume filled.
version: 1
description: Boxes of like size, spread evenly in 3D
dims: 3
groups:
  - {size: [8, 24], place: uniform, motion: {kind: linear, speed: [1, 4]}}
