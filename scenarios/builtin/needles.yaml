# Walls, beams and rails. No cell size suits them, and they cross most split lines.
version: 1
description: Long thin boxes, lying both ways
groups:
  - size: {kind: thin, length: [100, 500], width: 1}
    place: uniform
    motion: {kind: linear, speed: [1, 4]}
