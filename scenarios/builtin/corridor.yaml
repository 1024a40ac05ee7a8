# A side-scroller or a road: the world grows in length alone.
version: 1
description: Everything strung out along x
world: {coverage: 0.06, thickness: 128}
groups:
  - {size: [8, 24], place: uniform, motion: {kind: along-line, axis: x, speed: [1, 6]}}
