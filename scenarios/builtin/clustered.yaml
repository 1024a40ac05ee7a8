# Most of the world is empty, and the rest is about six times as dense as `uniform`.
# The boxes wander, so the crowds do not disperse.
version: 1
description: Eight dense crowds in an empty world
groups:
  - size: [8, 24]
    place: {kind: clustered, clusters: 8, spread: 0.04}
    motion: {kind: wander, speed: [1, 3], turn: 1}
