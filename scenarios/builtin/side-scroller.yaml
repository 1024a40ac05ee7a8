# The level grows in length with n. Tiles and coins never move, and most crates have come to rest.
version: 1
description: Walkers, crates and shots in a long level of solid platforms
start: 70
rows: append
world: {coverage: 0.3, thickness: 768}
groups:
  - {layer: tiles, share: 0.55, size: 32, place: {kind: lattice, pitch: 32, run: 8}, solid: box}
  - {layer: coins, share: 0.15, size: 12}
  - {layer: crates, share: 0.15, size: [16, 28], motion: linear, solid: box}
  - layer: walkers
    share: 0.1
    size: {kind: fixed, value: [16, 28]}
    motion: {kind: along-line, speed: [1, 3]}
    solid: upright
  - {layer: shots, share: 0.05, size: 4, motion: {kind: along-line, speed: 12}, lifetime: [20, 60]}
collide:
  - [walkers, tiles]
  - [walkers, coins]
  - [walkers, crates]
  - [walkers, walkers]
  - [crates, tiles]
  - [crates, crates]
  - [shots, tiles]
  - [shots, walkers]
