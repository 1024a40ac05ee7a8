# This is hard for a quadtree: a box on a split line fits no child, and stays in the parent.
# More objects get more and deeper lines, so each line stays half covered.
version: 1
description: Half the boxes slide along a quadtree's split lines
groups:
  - share: 0.5
    size: [8, 24]
    place: {kind: line-straddling, fill: 0.5}
    motion: {kind: along-line, speed: [1, 4]}
  - {share: 0.5, size: [8, 24], place: uniform, motion: {kind: linear, speed: [1, 4]}}
