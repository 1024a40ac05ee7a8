# After each turn, what an index kept from the previous frame is of no use.
version: 1
description: A line of boxes that turns from x to y, and back
world: {coverage: 0.1, thickness: 32}
groups:
  - {motion: {kind: along-line, speed: [1, 4]}}
events:
  - {frame: 4, every: 10, turn: true}
