# The crowds are wider than those of `clustered`, which makes them about as dense.
version: 1
description: Eight dense crowds in an empty 3D world
dims: 3
groups:
  - size: [8, 24]
    place: {kind: clustered, clusters: 8, spread: 0.08}
    motion: {kind: wander, speed: [1, 3], turn: 1}
