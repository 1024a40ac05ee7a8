"""A drop-in for `pygame.sprite.groupcollide`.

A broad phase finds the sprites that are near each other, with room to spare. The last word is
always the rect's own `colliderect`, or the callback's, so every rule of pygame's holds as it is.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from types import MethodDescriptorType
from typing import Any

import numpy as np

from ..core.frame import Array
from ..core.limits import MAX_PAIRS
from ..core.native import Index
from ..core.rects import corners_of_pygame_rects

Collided = Callable[[Any, Any], object]
Hits = dict[Any, list[Any]]
# What a broad phase costs, counted in pygame's tests.
_FIXED_TESTS, _TESTS_PER_SPRITE = 20_000, 60


def groupcollide(
    groupa: Any,
    groupb: Any,
    dokilla: bool,
    dokillb: bool,
    collided: Collided | None = None,
    *,
    reach: float | None = None,
) -> Hits:
    """For each sprite of `groupa` that hits any, the sprites of `groupb` that it hits.

    pygame's own `collided` callbacks are known. Any other may reach anywhere, so it is called for
    every two sprites, unless `reach` promises how far apart the rects of a hit can be.
    """
    first, found = [*iter(groupa)], {}  # list() would also ask for its length, which is slow
    if not first:
        return found
    second, kills = [*iter(groupb)], (dokilla and _kills_as_it_goes(), dokillb)
    tests = len(first) * len(second) * (1 if collided is None else 25)
    if tests > _FIXED_TESTS + _TESTS_PER_SPRITE * (len(first) + len(second)):
        near = _candidates(first, second, collided, reach)
        if near is not None:
            first = first[_confirm(first, second, near, kills, collided, found, groupb) :]
            second = list(groupb) if first else second
    rects = None
    for sprite in first:
        if collided is not None:
            hits = [other for other in second if collided(sprite, other)]
        elif _is_plain_rect(type(rect := sprite.rect)):
            rows = rect.collidelistall(rects := rects or [other.rect for other in second])
            hits = rows and [second[row] for row in rows]
        else:
            hits = [other for other in second if rect.colliderect(other.rect)]
        if hits:
            found[sprite] = hits
            if kills[0] or dokillb:
                _kill(_doomed(sprite, hits, kills))
                second, rects = list(groupb), None
    if dokilla and not kills[0]:
        _kill(found)
    return found


@cache
def _kills_as_it_goes() -> bool:
    """Some versions of pygame kill a sprite of `groupa` at once, and others when all are tested."""
    import pygame

    group = pygame.sprite.Group(pygame.sprite.Sprite(), pygame.sprite.Sprite())
    found = pygame.sprite.groupcollide(group, group, True, False, lambda a, b: True)
    return sum(map(len, found.values())) < 4


@cache
def _is_plain_rect(kind: type) -> bool:
    """Whether it collides by pygame's own rule, which is written in C."""
    return isinstance(getattr(kind, "colliderect", None), MethodDescriptorType)


def _doomed(sprite: Any, hits: list[Any], kills: tuple[bool, bool]) -> list[Any]:
    return (hits if kills[1] else []) + ([sprite] if kills[0] else [])


def _dies_plainly(sprite: Any) -> bool:
    """Whether its `kill`, and what that calls in its groups, are pygame's own."""

    def is_pygames(method: Any) -> bool:
        return getattr(method, "__module__", None) == "pygame.sprite"

    return is_pygames(sprite.kill) and all(is_pygames(g.remove_internal) for g in sprite.groups())


def _kill(sprites: Iterable[Any]) -> None:
    for sprite in sprites:
        sprite.kill()


def _confirm(
    first: list[Any],
    second: list[Any],
    near: Array,
    kills: tuple[bool, bool],
    collided: Collided | None,
    found: Hits,
    groupb: Any,
) -> int:
    """Returns how many of `first` are done.

    It stops after the first kill that runs the game's own code, which may spawn or move sprites.
    """
    shrinks, gone = isinstance(groupb, sys.modules["pygame.sprite"].AbstractGroup), set()
    (rows, others), hits = near.tolist(), []
    for row, other_row, following in zip(rows, others, [*rows[1:], -1], strict=False):
        sprite, other = first[row], second[other_row]
        if id(other) not in gone and (
            collided(sprite, other) if collided else sprite.rect.colliderect(other.rect)
        ):
            hits.append(other)
        if following != row and hits:
            found[sprite], hits = hits, []
            if kills[0] or kills[1]:
                doomed = _doomed(sprite, found[sprite], kills)
                plain = all(map(_dies_plainly, doomed))
                if shrinks:
                    gone.update(map(id, doomed))
                _kill(doomed)
                if not plain:
                    return row + 1
    return len(first)


def _candidates(
    first: list[Any], second: list[Any], collided: Collided | None, reach: float | None
) -> Array | None:
    """Rows of the one list above rows of the other, in order. None if every pair must be tried."""
    boxes = _reach_of(first + second, collided, reach)
    if boxes is None or not np.isfinite(boxes).all():
        return None
    slack = 1 + 1e-6 * np.abs(boxes).max()  # pygame truncates and rounds
    boxes += slack * np.array([-1, -1, 1, 1])
    own, theirs, most = boxes[: len(first)], boxes[len(first) :], len(first) * len(second) // 16
    keys, count = [np.empty(0, np.int64)], 0
    for a, b in _overlaps(own, theirs):
        keys.append(a.astype(np.int64) << 32 | b)
        if (count := count + len(a)) > most:  # so crowded that a plain loop is quicker
            return None
    ordered = np.sort(np.concatenate(keys))
    return np.stack([ordered >> 32, ordered & 0xFFFFFFFF])


def _overlaps(own: Array, theirs: Array) -> Iterator[Array]:
    """It asks for so few at a time that their hits cannot pass the limit."""
    index = Index("strips")
    index.update(theirs)
    step = max(MAX_PAIRS // len(theirs), 1)
    for start in range(0, len(own), step):
        yield (index.query(own[start : start + step]) + np.array([start, 0])).T


def _reach_of(sprites: list[Any], collided: Any, reach: float | None) -> Array | None:
    """For each sprite, a box outside which it hits nothing; or None if there is no knowing."""
    pygame: Any = sys.modules.get("pygame.sprite")
    rects = [getattr(sprite, "rect", None) for sprite in sprites]
    if pygame is None or not all(map(_is_plain_rect, set(map(type, rects)))):
        return None
    boxes = corners_of_pygame_rects(rects)
    if collided is None or collided is pygame.collide_rect or reach is not None:
        return boxes + max(reach or 0, 0) / 2 * np.array([-1, -1, 1, 1]) if reach else boxes
    if collided is pygame.collide_mask:  # a mask lies at the rect's corner, and may be larger
        corners = np.array([(rect[0], rect[1]) for rect in rects], float)  # pyright: ignore[reportOptionalSubscript]
        sizes = [
            (sprite.mask if hasattr(sprite, "mask") else sprite.image).get_size()
            for sprite in sprites
        ]
        return np.hstack([corners, corners + sizes])
    centres, halves = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    if collided is pygame.collide_circle or type(collided) is pygame.collide_circle_ratio:
        for sprite in sprites:
            if not hasattr(sprite, "radius"):
                collided(sprite, sprite)  # pygame gives a sprite its radius when it first sees it
        radii = [
            getattr(s, "radius", own) for s, own in zip(sprites, np.hypot(*halves.T), strict=True)
        ]
        halves = np.abs(np.array(radii, float))[:, None]
    elif type(collided) is not pygame.collide_rect_ratio:
        return None
    halves = halves * abs(getattr(collided, "ratio", 1)) + 1
    return np.hstack([centres - halves, centres + halves])
