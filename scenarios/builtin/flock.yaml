# Each box is a square around a bird's circle, and two birds see each other if their circles touch.
# They start evenly spread, and have gathered into flocks by the first frame.
version: 1
description: Birds that gather and fly together in a world that wraps
start: 60
world: {coverage: 0.4, wrap: true}
groups:
  - {size: 16, motion: {kind: flock, speed: [3, 4], turn: 0.2, sight: 48}}
