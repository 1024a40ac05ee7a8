# Games keep dead objects for later, parked at one spot, where they all overlap each other.
version: 1
description: A fifth of the objects are parked at one spot, and collide with nothing
rows: stable
groups:
  - layer: active
    motion: {kind: linear, speed: [1, 4]}
    lifetime: [60, 240]
    pool: {parked: 0.2, layer: parked, at: [-100, -100]}
