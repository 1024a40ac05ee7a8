# This is the "teapot in a stadium" problem: an index that divides the world evenly puts the whole
# crowd in one cell.
version: 1
description: A dense speck in a vast, nearly empty world
world: {coverage: 1.0e-5}
groups:
  - share: 0.9
    size: [8, 24]
    place: {kind: clustered, clusters: 1, spread: 0.002}
    motion: {kind: wander, speed: [1, 3], turn: 1}
  - {share: 0.1, size: [8, 24], place: uniform, motion: {kind: linear, speed: [1, 4]}}
