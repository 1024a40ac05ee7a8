# This happens when a game changes its units, or loads a level of another size.
version: 1
description: Like uniform, but rescaled a thousandfold, and back
groups:
  - {motion: {kind: linear, speed: [1, 4]}}
events:
  - {frame: 4, every: 20, scale: 0.001}
  - {frame: 14, every: 20, scale: 1000}
