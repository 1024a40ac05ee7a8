# While the objects are ghosts, hardly any pair needs a test. Once they are bodies, most do.
version: 1
description: Most objects change layer at a stroke, and back
rows: stable
groups:
  - {layer: player, count: 1, size: 24, motion: {kind: wander, speed: 4}}
  - {layer: ghosts, motion: {kind: linear, speed: [1, 4]}}
collide: [[player, ghosts], [player, bodies], [bodies, bodies]]
events:
  - {frame: 4, every: 40, change_layer: {from: ghosts, to: bodies, share: 0.75}}
  - {frame: 24, every: 40, change_layer: {from: bodies, to: ghosts}}
