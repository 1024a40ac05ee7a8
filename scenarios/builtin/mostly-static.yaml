# An index that persists has little to do here.
version: 1
description: Like uniform, but only 5% move
groups:
  - {share: 0.95, size: [8, 24], place: uniform, motion: static}
  - {share: 0.05, size: [8, 24], place: uniform, motion: {kind: linear, speed: [1, 4]}}
