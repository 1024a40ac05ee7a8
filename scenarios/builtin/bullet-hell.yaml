# Bullets never hit bullets, so nearly all overlaps are of no interest.
# For one screen that fills up as n grows: --set "world.size=[1920,1080]"
version: 1
description: One player, enemies and short-lived bullets, on layers
groups:
  - {layer: player, count: 1, size: 24, motion: {kind: wander, speed: 4}}
  - {layer: enemies, share: 0.1, size: [16, 48], motion: {kind: wander, speed: [1, 2]}}
  - layer: shots  # The player fires these.
    share: 0.05
    size: [3, 6]
    motion: {kind: linear, speed: 12}
    lifetime: [20, 40]
  - layer: bullets
    share: 0.85
    size: [3, 6]
    place: {kind: clustered, clusters: 8}
    motion: {kind: linear, speed: [2, 9]}
    lifetime: [30, 90]
collide: [[player, bullets], [player, enemies], [shots, enemies]]
events:  # The player has a shield for half a second.
  - {frame: 60, collide: [[player, enemies], [shots, enemies]]}
  - {frame: 90, collide: [[player, bullets], [player, enemies], [shots, enemies]]}
