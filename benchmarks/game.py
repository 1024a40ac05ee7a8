"""`groupcollide` against pygame's own, from sprites to results. Needs pygame."""

import random
import statistics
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


def main() -> None:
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
    publish("docs/performance.md", "game", headings, rows)


if __name__ == "__main__":
    main()
