# The pile grows in length with n, and stays about fifteen bodies deep.
version: 1
description: Solid crates and balls that have piled up, while a few more drop in
start: 70
rows: swap-with-last
world: {coverage: 0.55, thickness: 480}
groups:
  - {share: 0.7, size: [12, 22], place: lattice, motion: linear, solid: box}
  - {share: 0.28, size: [12, 22], motion: linear, solid: circle}
  - {share: 0.02, size: [12, 22], motion: linear, solid: box, lifetime: [40, 200]}
