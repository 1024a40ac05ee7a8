version: 1
strategies:
  - grid
  - {strategy: quadtree, parameters: {max_objects: [8, 48], max_depth: 6}}
scenarios:
  - clustered
  - {scenario: uniform, label: screen, set: ["world.size=[1920, 1080]"]}
n: [1k, 5k]
repeats: 5
