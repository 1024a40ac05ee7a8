# The screen is fixed, so the bullets grow denser with n.
version: 1
description: Dense bullets that collide only with 300 enemies
rows: append
world: {size: [1920, 1080]}
groups:
  - layer: bullets
    size: [3, 6]
    place: {kind: clustered, clusters: 8, spread: 0.03}
    motion: {kind: linear, speed: [2, 6]}
    lifetime: [10, 40]
  - {layer: enemies, count: 300, size: [16, 32], motion: {kind: wander, speed: [1, 2]}}
collide: [[bullets, enemies]]
