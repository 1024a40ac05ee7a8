"""The calls of `cbench.game` against pygame's own, and a game's first frames. Needs pygame."""

import importlib.util
import math
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pygame

import cbench.game
from cbench.game import IndexedGroup, Space, groupcollide, spritecollide
from cbench.results.text.numbers import figure

from ..common import ROOT, publish
from ..contestants import dictionary_grid

SCREEN = (1920, 1080)
ROUNDS, ROUND_SECONDS = 21, 0.004
PAGE = "docs/measurements/performance.md"


def sprites(
    count: int, side: int, world: Sequence[float] = SCREEN, kind: type = pygame.sprite.Sprite
) -> list[Any]:
    made = [kind() for _ in range(count)]
    for sprite in made:
        sprite.rect = pygame.Rect(*(random.randrange(int(length)) for length in world), side, side)
    return made


def race(*methods: Callable[[], object]) -> tuple[float, list[float]]:
    """The first method's seconds, and each other's time divided by it, as medians over rounds."""

    def seconds(method: Callable[[], object], calls: int) -> float:
        started = time.perf_counter()
        for _ in range(calls):
            method()
        return (time.perf_counter() - started) / calls

    calls = [
        math.ceil(ROUND_SECONDS / min(seconds(method, 1), seconds(method, 2))) for method in methods
    ]
    rounds = [list(map(seconds, methods, calls)) for _ in range(ROUNDS)]
    ratios = [
        statistics.median(times[k] / times[0] for times in rounds) for k in range(1, len(methods))
    ]
    return statistics.median(times[0] for times in rounds), ratios


def cells(seconds: float, ratios: list[float], unit: float = 1e6) -> list[str]:
    return [figure(unit * seconds, 2), *(f"{figure(ratio, 2)}×" for ratio in ratios)]


def by_lists(first: Any, second: Any) -> dict:
    others = second.sprites()
    rects, found = [other.rect for other in others], {}
    for sprite in first.sprites():
        if rows := sprite.rect.collidelistall(rects):
            found[sprite] = [others[row] for row in rows]
    return found


def groups() -> None:
    rows = []
    sizes = [(0, 5), (1, 1), (3, 3), (1, 300), (300, 1), (10, 10), (30, 30)]
    for a, b in (*sizes, (100, 100), (300, 300), (1000, 1000), (3000, 3000)):
        both_groups = pygame.sprite.Group(sprites(a, 8)), pygame.sprite.Group(sprites(b, 24))
        assert groupcollide(*both_groups, False, False) == by_lists(*both_groups)
        timed = race(
            partial(groupcollide, *both_groups, False, False),
            partial(pygame.sprite.groupcollide, *both_groups, False, False),
            partial(by_lists, *both_groups),
        )
        rows.append([f"{a:,} against {b:,}", *cells(*timed)])
    headings = [
        "sprites",
        "cbench, µs",
        "speed-up over pygame",
        "speed-up over a `collidelistall` loop",
    ]
    publish(PAGE, "game", headings, rows, ["pygame-ce"])


class Scoring(pygame.sprite.Sprite):
    deaths = 0

    def kill(self) -> None:
        Scoring.deaths += 1
        super().kill()


class Exploding(pygame.sprite.Sprite):
    def kill(self) -> None:
        self.wreck = self.rect.copy()
        super().kill()


def kills() -> None:
    """The world grows with the sprites, so ten times the sprites make ten times the hits."""

    def seconds(kind: type, collided: Any, count: int) -> float:
        world = [side * math.sqrt(count / 1000) for side in SCREEN]
        both_groups = [pygame.sprite.Group(sprites(count, side, world, kind)) for side in (8, 24)]
        started = time.perf_counter()
        groupcollide(*both_groups, True, True, collided)
        return time.perf_counter() - started

    rows = []
    for name, kind, collided in (
        ("pygame's own `kill()`", pygame.sprite.Sprite, None),
        (
            "`collide_circle`, and no `radius` yet",
            pygame.sprite.Sprite,
            pygame.sprite.collide_circle,
        ),
        ("a `kill()` that only keeps count", Scoring, None),
        ("any other `kill()`", Exploding, None),
    ):
        few, many = (
            statistics.median(seconds(kind, collided, count) for _ in range(7))
            for count in (300, 3000)
        )
        rows.append([name, figure(1e3 * few, 2), figure(1e3 * many, 2), f"{many / few:.0f}×"])
    publish(
        PAGE,
        "kills",
        ["sprites with", "300 per group, ms", "3,000 per group, ms", "growth in time"],
        rows,
        ["pygame-ce"],
    )


def one_question_among(count: int) -> list[list[str]]:
    """Time one query among `count` sprites, in a world as dense as 1,000 on a screen."""
    world = [side * math.sqrt(count / 1000) for side in SCREEN]
    things, askers = sprites(count, 24, world), sprites(200, 24, world)
    plain, indexed, space = pygame.sprite.Group(things), IndexedGroup(things), Space(things)
    static = IndexedGroup(things, static=True)
    rects = [thing.rect for thing in things]
    asker_rects = [asker.rect for asker in askers]
    # The slow methods take milliseconds for each call in a large group.
    slow_count = len(askers) if count <= 1000 else 2
    space.update()
    rivals = (
        lambda: [
            pygame.sprite.spritecollide(sprite, plain, False) for sprite in askers[:slow_count]
        ],
        lambda: [rect.collidelistall(rects) for rect in asker_rects[:slow_count]],
    )
    methods = {
        "`spritecollide`, `IndexedGroup(static=True)`": lambda: [
            spritecollide(sprite, static, False) for sprite in askers
        ],
        "`spritecollide`, `IndexedGroup()`": lambda: [
            spritecollide(sprite, indexed, False) for sprite in askers[:slow_count]
        ],
        "`spritecollide`, plain `Group`": lambda: [
            spritecollide(sprite, plain, False) for sprite in askers[:slow_count]
        ],
        "`Space.query`": lambda: [space.query(rect) for rect in asker_rects],
    }
    rows = []
    for name, method in methods.items():
        call_count = len(method())
        seconds, ratios = race(method, *rivals)
        rows.append(
            [
                name,
                f"{count:,}",
                *cells(seconds / call_count, [r * call_count / slow_count for r in ratios]),
            ]
        )
    return rows


def questions() -> None:
    rows = [row for count in (100, 1000, 100_000) for row in one_question_among(count)]
    headings = ["call", "sprites", "µs", "speed-up over pygame", "speed-up over `collidelistall`"]
    publish(PAGE, "spritecollide", headings, sorted(rows, key=lambda row: row[0]), ["pygame-ce"])


def changes() -> None:
    """Each object moves, says so, and asks for its neighbours before the next one moves."""

    def frame_among(count: int) -> Callable[[], None]:
        things = sprites(count, 24, [side * math.sqrt(count / 1000) for side in SCREEN])
        space = Space(things)

        def frame() -> None:
            space.update()
            for thing in things:
                thing.rect.move_ip(random.choice((-2, 2)), random.choice((-2, 2)))
                space.moved(thing)
                space.nearest(thing.rect.center, 2)

        return frame

    seconds, (growth,) = race(frame_among(1000), frame_among(10_000))
    publish(
        PAGE,
        "changes",
        ["for each object", "1,000 objects, ms", "growth in time, to 10,000"],
        [["`moved()` and then `nearest()`", *cells(seconds, [growth], 1e3)]],
    )


def static_layers() -> None:
    """The tiles fill a quarter of the world. The movers are anywhere in it, and all move."""
    side = 283
    tiles, movers = sprites(20_000, 32), sprites(200, 24, [32 * side] * 2)
    for tile, place in zip(tiles, random.sample(range(side * side), len(tiles)), strict=True):
        tile.rect.topleft = 32 * (place % side), 32 * (place // side)
    steps = [(mover.rect, random.choice([-2, 2]), random.choice([-2, 2])) for mover in movers]

    def seconds_of(space: Space) -> float:
        spent = 0.0
        for frame in range(40):
            for rect, x, y in steps:
                rect.move_ip((x, y) if frame < 20 else (-x, -y))
            started = time.perf_counter()
            space.update()
            space.pairs()
            spent += time.perf_counter() - started
        return spent / 40

    layers, collide = (
        {"tiles": tiles, "movers": movers},
        [("movers", "tiles"), ("movers", "movers")],
    )
    spaces = {
        "200 movers alone": Space(movers),
        "200 movers and 20,000 static tiles": Space(layers, collide, static="tiles"),
        "200 movers and 20,000 tiles that are not static": Space(layers, collide),
    }
    rounds = [list(map(seconds_of, spaces.values())) for _ in range(ROUNDS)]
    rows = []
    for k, (name, space) in enumerate(spaces.items()):
        seconds = statistics.median(times[k] for times in rounds)
        ratio = statistics.median(times[k] / times[0] for times in rounds)
        rows.append([name, f"{len(space.pairs()):,}", *cells(seconds, [ratio])])
    publish(
        PAGE,
        "static",
        ["`update()` and `pairs()`", "pairs", "µs", "time relative to movers alone"],
        rows,
    )


def shooter_with(calls: Any, group: Any, static: Any, scale: int) -> Any:
    spec: Any = importlib.util.spec_from_file_location("shooter", ROOT / "examples/shooter.py")
    shooter: Any = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(shooter)
    shooter.Group, shooter.StaticGroup = group, static
    for name in ("groupcollide", "spritecollide", "spritecollideany"):
        setattr(shooter, name, getattr(calls, name))
    return shooter.Game(scale)


def whole_frames() -> None:
    rows = []
    for scale in (1, 3):
        games = (
            shooter_with(
                cbench.game,
                partial(IndexedGroup, margin=4),
                partial(IndexedGroup, static=True),
                scale,
            ),
            shooter_with(cbench.game, IndexedGroup, partial(IndexedGroup, static=True), scale),
            shooter_with(
                dictionary_grid, dictionary_grid.GridGroup, dictionary_grid.GridGroup, scale
            ),
            shooter_with(pygame.sprite, pygame.sprite.Group, pygame.sprite.Group, scale),
        )
        rounds = []
        for _ in range(120 // scale):
            rounds.append([])
            for game in games:
                started = time.perf_counter()
                game.step()
                rounds[-1].append(time.perf_counter() - started)
        assert games[0].score == games[1].score == games[3].score
        ratios = [statistics.median(times[k] / times[0] for times in rounds) for k in (1, 2, 3)]
        size = f"{300 * scale**2:,} zombies, {len(games[0].walls):,} walls"
        rows.append([size, *cells(statistics.median(times[0] for times in rounds), ratios, 1e3)])
    headings = [
        "game",
        "cbench, ms",
        "speed-up from the margin",
        "speed-up over a dictionary grid",
        "speed-up over pygame",
    ]
    publish(PAGE, "frames", headings, rows, ["pygame-ce"])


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
        startup, *frames, query = map(float, printed.split())
        early, late = statistics.mean(frames[1:21]), statistics.mean(frames[-100:])
        runs.append((startup - started, frames[0], early, late, query))
    startup, first, early, late, query = map(statistics.median, zip(*runs, strict=True))
    rows = [
        ["From starting Python to the first answer", f"{startup:.2f} s"],
        ["The first frame", f"{1e3 * first:.2f} ms"],
        ["The mean of the next 20 frames", f"{1e3 * early:.2f} ms"],
        ["The mean of frames 401 to 500", f"{1e3 * late:.2f} ms"],
        ["One `query()`", f"{1e6 * query:.1f} µs"],
    ]
    publish(PAGE, "first", ["a `Space` of 1,000 objects", ""], rows)


def main(names: list[str]) -> None:
    """Arguments name the tables to measure. By default it does all."""
    for table in (first_frames, questions, groups, kills, static_layers, changes, whole_frames):
        if not names or table.__name__ in names:
            random.seed(1)
            table()


if __name__ == "__main__":
    main(sys.argv[1:])
