description: Walls, enemies and bullets, with lines of sight and targeting asked beside the pairs.
groups:
  - {layer: walls, share: 0.2, size: {kind: range, min: 16, max: 64}}
  - {layer: enemies, share: 0.3, size: 20, motion: {kind: linear, speed: 1.5}}
  - {layer: bullets, size: 4, motion: {kind: linear, speed: 12}, lifetime: 60}
collide: [[bullets, enemies], [bullets, walls], [enemies, walls], [enemies, enemies]]
workload:
  - pairs
  - raycast: {rays: 200, layer: bullets}
  - nearest: {points: 50, k: 4, layer: bullets}
