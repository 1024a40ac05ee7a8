# A scene for cbench. Only `groups` is required. Speeds are in world units per frame.
version: 1
n: 2000
frames: 120
seed: 1
world: {size: [1920, 1080]}  # or {coverage: 0.06}, and the world grows with n
# Add `wrap: true` to the world to join its opposite sides, or `wrap: [x]` for one axis.
groups:
  - {layer: player, count: 1, size: 24, motion: {kind: wander, speed: 4}}
  - layer: enemies
    share: 0.1  # of the objects that remain after the groups with a `count`
    size: [16, 48]  # or one number, heavy-tailed, or thin
    place: uniform  # or clustered, line-straddling, lattice, ring
    motion: wander  # or static, linear, flock, gravity, along-line
  - layer: bullets
    share: 0.9
    size: [3, 6]
    place: {kind: clustered, clusters: 8}
    motion: {kind: linear, speed: [2, 9]}
    lifetime: [30, 90]  # frames; then a new object takes its place
collide: [[player, bullets], [player, enemies], [bullets, enemies]]  # default: all
events:
  - {frame: 60, collide: [[player, enemies], [bullets, enemies]]}
