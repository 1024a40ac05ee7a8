# Houses and fences that never move, and a few crowds that do.
n: 12000
frames: 40
world: {coverage: 0.15}
groups:
  - {layer: houses, share: 0.5, size: [30, 70], place: lattice}
  - {layer: fences, share: 0.25, size: {kind: thin, length: [40, 200], width: 2}}
  - {layer: people, share: 0.25, size: 10, place: {kind: clustered, clusters: 30, spread: 0.02}, motion: wander}
collide: [[people, houses], [people, fences], [people, people]]
