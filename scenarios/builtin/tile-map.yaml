# Tiles touch each other and never move. Only what the actors hit matters.
version: 1
description: Actors among platforms of static tiles
world: {coverage: 0.25}
groups:
  - {layer: tiles, share: 0.9, size: 32, place: {kind: lattice, pitch: 32, run: 8}}
  - {layer: actors, share: 0.1, size: [16, 40], motion: {kind: wander, speed: [1, 5]}}
collide: [[actors, tiles], [actors, actors]]
