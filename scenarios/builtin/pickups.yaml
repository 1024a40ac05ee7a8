# About one pickup is taken in each frame, and all the rows after it move up by one.
version: 1
description: Mostly still, while objects are removed from the middle of the list
rows: append
groups:
  - {share: 0.95}
  - {share: 0.05, motion: {kind: linear, speed: [1, 4]}}
  - {count: 120, burst: {frame: 0, every: 120}, lifetime: [1, 120]}
