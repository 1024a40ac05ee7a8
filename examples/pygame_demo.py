"""5,000 bouncing boxes, with those that overlap in orange.

python pygame_demo.py [FRAMES]
"""

import itertools
import sys
import time

import numpy as np
import pygame

from cbench.core import Frame
from cbench.strategies import create

N, SCREEN = 5000, np.float32([1280, 720])

rng = np.random.default_rng(1)
size = rng.uniform(2, 6, (N, 2)).astype(np.float32)
corner = rng.random((N, 2), np.float32) * (SCREEN - size)
velocity = rng.uniform(-2, 2, (N, 2)).astype(np.float32)
broadphase = create("auto")

pygame.init()
screen, clock = pygame.display.set_mode(SCREEN.tolist()), pygame.time.Clock()
frames = range(int(sys.argv[1])) if sys.argv[1:] else itertools.count()
for _ in frames:
    if any(event.type == pygame.QUIT for event in pygame.event.get()):
        break
    corner += velocity
    velocity[(corner < 0) | (corner + size > SCREEN)] *= -1

    start = time.perf_counter()
    broadphase.update(Frame(np.hstack([corner, corner + size])))
    pairs = broadphase.pairs()
    status = f"{len(pairs)} pairs in {1000 * (time.perf_counter() - start):.2f} ms"

    colliding = np.zeros(N, bool)
    colliding[pairs] = True
    screen.fill("white")
    for rect, hit in zip(np.hstack([corner, size]).tolist(), colliding.tolist(), strict=True):
        screen.fill("darkorange" if hit else "slategray", rect)
    pygame.display.set_caption(status)
    pygame.display.flip()
    clock.tick(60)
print(status)
