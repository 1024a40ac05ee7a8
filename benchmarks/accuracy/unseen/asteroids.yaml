# A belt of rocks of all sizes on a fixed screen, with short-lived shots.
n: 1500
frames: 60
world: {size: [2560, 1440]}
groups:
  - {layer: rocks, share: 0.6, size: {kind: heavy-tailed, min: 5, max: 160}, place: ring, motion: {kind: linear, speed: [0, 1]}}
  - {layer: shots, share: 0.4, size: 3, motion: {kind: linear, speed: 14}, lifetime: [10, 40]}
collide: [[rocks, rocks], [rocks, shots]]
