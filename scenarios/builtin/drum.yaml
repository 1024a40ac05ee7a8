# Nothing ever comes to rest. More objects get more drums, of about 800 bodies each.
version: 1
description: Solid crates that churn in turning drums
start: 70
world: {coverage: 0.5, thickness: 640}
physics: {spin: 0.5}
groups:
  - {size: [12, 20], place: lattice, motion: linear, solid: box}
