# The density, cutoff and step of a Lennard-Jones liquid, without its forces. A cube's side is the
# cutoff, so with `--workload circles` each particle has 12 × 4π/3, or about 50, neighbours.
version: 1
description: Dense particles of one radius, taking small steps in a 3D world that wraps
dims: 3
frames: 40
world: {coverage: 12, wrap: true}
groups:
  - {size: 2.5, motion: {kind: wander, speed: [0.004, 0.014], turn: 0.2}}
