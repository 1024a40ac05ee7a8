# Traffic in a long 3D tube.
n: 4000
frames: 60
dims: 3
world: {coverage: 0.1, thickness: 90}
groups:
  - {share: 0.9, size: {kind: fixed, value: [40, 14, 12]}, motion: {kind: along-line, speed: [5, 30]}}
  - {share: 0.1, size: [4, 30], motion: wander}
