# Each army is so dense that a box overlaps dozens of its own side, and none of that counts.
version: 1
description: Two dense layers that collide only with each other
rows: swap-with-last
world: {coverage: 0.3}
groups:
  - layer: red
    place: {kind: clustered, clusters: 12, spread: 0.012}
    motion: {kind: wander, speed: [1, 3], turn: 1}
    lifetime: [100, 400]
  - layer: blue
    place: {kind: clustered, clusters: 12, spread: 0.012}
    motion: {kind: wander, speed: [1, 3], turn: 1}
    lifetime: [100, 400]
collide: [[red, blue]]
