# This is hard for a grid, whose cells must fit the largest box.
# Widths follow a Pareto law. At 100,000 objects the largest is 180 times the median.
version: 1
description: A few giants among many specks
groups:
  - size: {kind: heavy-tailed, min: 4, max: 1024, alpha: 2}
    place: uniform
    motion: {kind: linear, speed: [1, 4]}
