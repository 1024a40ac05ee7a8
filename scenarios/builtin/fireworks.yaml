version: 1
description: Bursts of sparks among objects that teleport, in rows that are shuffled
rows: shuffled
groups:
  - {layer: drones, share: 0.5, motion: {kind: linear, speed: [1, 4]}, teleport: 0.02}
  - layer: sparks
    share: 0.5
    size: [2, 4]
    place: {kind: clustered, clusters: 5, spread: 0}
    motion: {kind: linear, speed: [2, 20]}
    burst: {frame: 3, every: 30}
    lifetime: [10, 25]
collide: [[drones, drones], [drones, sparks]]
