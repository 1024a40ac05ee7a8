"""`groupcollide` against pygame's own."""

import random

import pygame
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pygame import sprite

from cbench.core import Frame
from cbench.game import groupcollide, sprites

CALLBACKS = {
    "none": None,
    "rect": sprite.collide_rect,
    "circle": sprite.collide_circle,
    "mask": sprite.collide_mask,
    "wide rect": sprite.collide_rect_ratio(2.5),
    "wide circle": sprite.collide_circle_ratio(1.7),
    "own": lambda a, b: abs(a.rect.x - b.rect.x) < 3,
}


class Thing(sprite.Sprite):
    def __init__(self, name, rng, *groups):
        super().__init__(*groups)
        place, size = [rng.uniform(-200, 200) for _ in "xy"], rng.choices([0, 1, 9, 20, -9], k=2)
        self.name, self.rect = name, rng.choice([pygame.Rect, pygame.FRect])(place, size)
        self.mask = pygame.Mask((rng.randint(1, 30), 9), fill=True)
        if rng.random() < 0.2:
            self.radius = 30


class Splitting(Thing):
    def kill(self):
        groups = self.groups()
        super().kill()
        Thing(f"piece of {self.name}", random.Random(self.name), *groups).rect.inflate_ip(90, 90)


def outcome(collide, seed, counts, shape, *arguments):
    rng, first = random.Random(seed), sprite.Group()
    second = {"same": first, "layered": sprite.LayeredUpdates()}.get(shape, sprite.Group())
    for name in range(sum(counts)):
        groups = (
            [first, second]
            if shape == "shared" and name % 3
            else [(first, second)[name >= counts[0]]]
        )
        (Splitting if shape == "splitting" and name % 9 == 0 else Thing)(name, rng, *groups)
    found = collide(first, second, *arguments)
    names = lambda things: [thing.name for thing in things]  # noqa: E731
    return [names([key, *hits]) for key, hits in found.items()], names(first), names(second)


@pytest.mark.parametrize("callback", CALLBACKS)
@pytest.mark.parametrize("by", ["loop", "index"])
def test_the_same_hits_in_the_same_order_and_the_same_kills(monkeypatch, callback, by):
    monkeypatch.setattr(sprites, "_FIXED_TESTS", 10**9 if by == "loop" else 0)
    monkeypatch.setattr(sprites, "_TESTS_PER_SPRITE", 0)
    counts = st.tuples(*[st.sampled_from([0, 1, 40, 70])] * 2)
    shapes = st.sampled_from(["apart", "same", "shared", "layered", "splitting"])

    @settings(max_examples=15)
    @given(st.integers(0, 999), counts, shapes, st.booleans(), st.booleans())
    def play(seed, counts, shape, kill_a, kill_b):
        asked = seed, counts, shape, kill_a, kill_b, CALLBACKS[callback]
        assert outcome(groupcollide, *asked) == outcome(sprite.groupcollide, *asked)

    play()


def test_a_promised_reach_spares_most_calls():
    rng, calls = random.Random(1), []
    group = sprite.Group(Thing(name, rng) for name in range(200))

    def near(a, b):
        calls.append(1)
        return pygame.Vector2(a.rect.topleft).distance_to(b.rect.topleft) < 9

    found = groupcollide(group, group, False, False, near, reach=9)
    assert len(calls) < 200 * 200 / 16
    assert found == sprite.groupcollide(group, group, False, False, near)


def test_a_frame_reads_rects_as_rects():
    rects = [pygame.Rect(5, 6, 10, 20), pygame.FRect(5, 6, -2, 20)]
    frame = Frame(rects, world=pygame.Rect(1, 1, 50, 50))
    assert (frame.boxes.tolist(), frame.world.tolist()) == (
        [[5, 6, 15, 26], [3, 6, 5, 26]],
        [1, 1, 51, 51],
    )
    assert Frame([[0, 0, 1, 1], rects[0]]).boxes[1].tolist() == [5, 6, 15, 26]


class Refilling(sprite.Group):
    def remove_internal(self, gone):
        super().remove_internal(gone)
        if gone.name == "target":
            placed("again", 2, self)


class Reaching(pygame.Rect):
    def colliderect(self, other):
        return pygame.Rect(self).inflate(900, 900).colliderect(other) and other.x < 999


def placed(name, x, *groups):
    thing = sprite.Sprite(*groups)
    thing.name, thing.rect = name, pygame.Rect(x, x, 9, 9)
    return thing


@pytest.mark.parametrize("others", [0, 400])
@pytest.mark.parametrize("oddity", ["list", "group's hook", "own kill", "own rule"])
def test_what_a_game_overrides_counts_as_in_pygame(oddity, others):
    def hits(collide):
        first = [placed(k, k) for k in (0, 1)] + [placed(k, -99 * k) for k in range(9, others)]
        second = {"list": list, "group's hook": Refilling}.get(oddity, sprite.Group)(
            [target := placed("target", 2), *(placed(k, 999 * k) for k in range(9, others))]
        )
        if oddity == "own kill":
            target.kill = lambda: (second.remove(target), placed("again", 2, second))
        if oddity == "own rule":
            first[0].rect = Reaching(-300, -300, 9, 9)
        found = collide(first, second, False, oddity != "own rule")
        return {key.name: [hit.name for hit in own] for key, own in found.items()}

    assert len(hits(sprite.groupcollide)) == 2
    assert hits(groupcollide) == hits(sprite.groupcollide)
