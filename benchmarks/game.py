"""`groupcollide` against pygame's own, and a game's first frames. Needs pygame."""

import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import pygame
from common import publish

from cbench.game import groupcollide
from cbench.results.tables.table import figure


def by_lists(first: Any, second: Any, *kills: bool) -> dict:
    others = second.sprites()
    rects = [other.rect for other in others]
    hits = ((sprite, sprite.rect.collidelistall(rects)) for sprite in first)
    return {sprite: [others[row] for row in rows] for sprite, rows in hits if rows}


def group(count: int, side: int) -> pygame.sprite.Group:
    sprites = [pygame.sprite.Sprite() for _ in range(count)]
    for sprite in sprites:
        sprite.rect = pygame.Rect(random.randrange(1920), random.randrange(1080), side, side)
    return pygame.sprite.Group(sprites)


def seconds(collide: Callable, groups: tuple, calls: int) -> float:
    started = time.perf_counter()
    for _ in range(calls):
        collide(*groups, False, False)
    return (time.perf_counter() - started) / calls


FIRST_FRAMES = """
import random, time, timeit
from types import SimpleNamespace
from cbench.game import Space

things = [SimpleNamespace(at=random.uniform(0, 9e4), box=None) for _ in range(1000)]
space, seconds = Space(things), []
for frame in range(500):
    for thing in things:
        thing.at += random.uniform(-2, 2)
        thing.box = thing.at, 0, thing.at + 16, 16
    started = time.perf_counter()
    space.update()
    space.began()
    seconds.append(time.perf_counter() - started)
    if frame == 0:
        print(time.time())
print(*seconds)
print(min(timeit.repeat(lambda: space.query((500, 0, 540, 9)), number=2000)) / 2000)
"""


def first_frames() -> None:
    """Medians of seven games, each in a new process."""
    runs = []
    for _ in range(7):
        started = time.time()
        printed = subprocess.check_output([sys.executable, "-P", "-c", FIRST_FRAMES], text=True)
        answered, *frames, query = map(float, printed.split())
        early, late = statistics.mean(frames[1:21]), statistics.mean(frames[-100:])
        runs.append((answered - started, frames[0], early, late, query))
    answered, first, early, late, query = map(statistics.median, zip(*runs, strict=True))
    rows = [
        ["From starting Python to the first answer", f"{answered:.2f} s"],
        ["The first frame", f"{1e3 * first:.2f} ms"],
        ["The mean of the next 20 frames", f"{1e3 * early:.2f} ms"],
        ["The mean of frames 401 to 500", f"{1e3 * late:.2f} ms"],
        ["One `query()`", f"{1e6 * query:.1f} µs"],
    ]
    publish("docs/performance.md", "first", ["a `Space` of 1,000 objects", ""], rows)


def main() -> None:
    first_frames()
    random.seed(1)
    rows, ways = [], (groupcollide, pygame.sprite.groupcollide, by_lists)
    for a, b in (
        (0, 5),
        (1, 1),
        (1, 300),
        (300, 1),
        (10, 10),
        (100, 100),
        (300, 300),
        (1000, 1000),
        (3000, 3000),
    ):
        groups, calls = (group(a, 8), group(b, 24)), 30_000 // (a * b + 30) + 1
        assert groupcollide(*groups, False, False) == by_lists(*groups)
        rounds = [
            [seconds(way, groups, calls) for way in ways] for _ in range(7 if a > 1000 else 21)
        ]
        gains = (statistics.median(each[k] / each[0] for each in rounds) for k in (1, 2))
        rows.append(
            [
                f"{a:,} against {b:,}",
                figure(1e3 * statistics.median(r[0] for r in rounds), 2),
                *(f"{figure(g, 2)}×" for g in gains),
            ]
        )
    headings = ["sprites", "cbench, ms", "pygame's over that", "a `collidelistall` loop over that"]
    publish("docs/performance.md", "game", headings, rows, ["pygame-ce"])


if __name__ == "__main__":
    main()
