"""The calls that collide sprites, against pygame's own. They run on pygame and on pygame-ce."""

import copy
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pygame
import pytest
from pygame import sprite

import cbench.game as ours
from cbench.core import Frame, InputError
from cbench.game import IndexedGroup, groupcollide, spritecollide, spritecollideany

RECTS = [getattr(pygame, name) for name in ("Rect", "FRect") if hasattr(pygame, name)]
CALLBACKS = {
    "none": None,
    "rect": sprite.collide_rect,
    "circle": sprite.collide_circle,
    "mask": sprite.collide_mask,
    "wide rect": sprite.collide_rect_ratio(2.5),
    "narrow rect": sprite.collide_rect_ratio(0.6),
    "wide circle": sprite.collide_circle_ratio(1.7),
    "own": lambda a, b: abs(a.rect.x - b.rect.x) < 3,
}
SHAPES = ("apart", "same", "shared", "layered", "splitting", "indexed", "static")


Static = partial(IndexedGroup, static=True)


class Thing(sprite.Sprite):
    def __init__(self, name, rng, *groups):
        super().__init__(*groups)
        place, size = [rng.uniform(-90, 90) for _ in "xy"], rng.choices([0, 1.9, 9, 20.5, -9], k=2)
        self.name, self.rect = name, rng.choice(RECTS)(place, size)
        self.mask = pygame.Mask((rng.randint(1, 30), 9), fill=True)
        if rng.random() < 0.2:
            self.radius = 30
        self.groups = groups  # Many games hide this method.


class Splitting(Thing):
    def kill(self):
        groups = self.groups
        super().kill()
        Thing(f"piece of {self.name}", random.Random(self.name), *groups).rect.inflate_ip(90, 90)


def names(things):
    return [thing.name for thing in things]


def outcome(calls, seed, shape, callback):
    rng, first = random.Random(seed), sprite.Group()
    kinds = {"layered": sprite.LayeredUpdates, "indexed": IndexedGroup, "static": Static}
    second = first if shape == "same" else kinds.get(shape, sprite.Group)()
    counts = rng.choices([0, 1, 5, 70], [1, 2, 2, 5], k=2)
    for name in range(sum(counts)):
        groups = [first] if name < counts[0] else [second]
        if shape == "shared" and name % 3:
            groups = [first, second]
        (Splitting if shape == "splitting" and name % 9 == 0 else Thing)(name, rng, *groups)
    found = calls.groupcollide(first, second, seed % 2, seed // 2 % 2, callback)
    return [names([key, *hits]) for key, hits in found.items()], names(first), names(second)


@pytest.mark.parametrize("callback", CALLBACKS)
@pytest.mark.parametrize("shape", SHAPES)
def test_groupcollide_gives_the_same_hits_in_the_same_order_and_the_same_kills(shape, callback):
    for seed in range(16):
        asked = seed, shape, CALLBACKS[callback]
        assert outcome(ours, *asked) == outcome(sprite, *asked), seed


def game(calls, group, seed, count):
    """Sprites come, go and move, and the group is told as its promise demands."""
    rng, told = random.Random(seed), []
    for name in range(count):
        (Splitting if name % 7 == 0 else Thing)(name, rng, group)
    for turn in range(250):
        own, chance = rng.choice(group.sprites() or [Thing("alone", rng)]), rng.random()
        if chance < 0.1:
            Thing(f"new {turn}", rng, group)
        elif chance < 0.15:
            group.remove(own)
            group.add(own)
        elif chance < 0.4:
            own.rect.move_ip(rng.randint(-60, 60), rng.randint(-60, 60))
            if isinstance(group, IndexedGroup):
                group.refresh() if turn % 9 == 0 else group.moved(own)
        else:
            asker = own if turn % 2 else Thing("visitor", rng)
            callback = rng.choice([None] * 8 + list(CALLBACKS.values()))
            told.append(getattr(calls.spritecollideany(asker, group, callback), "name", None))
            told.append(names(calls.spritecollide(asker, group, chance > 0.97, callback)))
    return told, names(group)


@pytest.mark.parametrize("count", [3, 40, 400])
@pytest.mark.parametrize("kind", [sprite.Group, IndexedGroup, Static])
def test_a_game_that_asks_for_each_sprite_goes_as_in_pygame(kind, count):
    for seed in range(4):
        assert game(ours, kind(), seed, count) == game(sprite, sprite.Group(), seed, count), seed


@pytest.mark.parametrize("promised_by", ["call", "group"])
def test_a_promised_reach_spares_most_calls(promised_by):
    rng, calls = random.Random(1), []
    things = [Thing(name, rng) for name in range(200)]

    def near(a, b):
        calls.append(1)
        return pygame.Vector2(a.rect.topleft).distance_to(b.rect.topleft) < 5

    if promised_by == "call":
        found = groupcollide(things, sprite.Group(things), False, False, near, reach=5)
    else:
        found = groupcollide(things, IndexedGroup(things, reach=5), False, False, near)
    assert len(calls) < 200 * 200 / 16
    assert found == sprite.groupcollide(things, things, False, False, near)
    with pytest.raises(InputError, match="from 0 up"):
        IndexedGroup(reach=-1)


def test_what_a_callback_does_not_need_may_be_missing():
    assert spritecollide(placed("no image", 0), sprite.Group(), False, sprite.collide_mask) == []
    assert groupcollide("abc", "cd", False, False, str.__eq__, reach=3) == {"c": ["c"]}


@pytest.mark.parametrize("callback", [sprite.collide_circle, CALLBACKS["own"]])
def test_a_sprite_that_asks_by_any_rule_is_read_for_every_rule(callback):
    group, visitor = Static(), placed("visitor", -100)
    mover = row_of_sprites(group)[0]
    assert spritecollide(visitor, group, False) == []
    mover.rect.topleft = visitor.rect.topleft
    spritecollide(mover, group, False, callback)
    assert spritecollide(visitor, group, False) == [mover]


def test_a_frame_reads_rects_as_rects():
    rects = [pygame.Rect(5, 6, 10, 20), RECTS[-1](5, 6, -2, 20)]
    frame = Frame(rects, world=pygame.Rect(1, 1, 50, 50))
    assert frame.boxes.tolist() == [[5, 6, 15, 26], [3, 6, 5, 26]]
    assert frame.world.tolist() == [1, 1, 51, 51]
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
@pytest.mark.parametrize("oddity", ["group's hook", "own kill", "own rule", "tuple"])
def test_what_a_game_overrides_counts_as_in_pygame(oddity, others):
    def hits(collide):
        first = [placed(k, k) for k in (0, 1)] + [placed(k, -99 * k) for k in range(9, others)]
        second = (Refilling if oddity == "group's hook" else sprite.Group)(
            [target := placed("target", 2), *(placed(k, 999 * k) for k in range(9, others))]
        )
        if oddity == "own kill":
            target.kill = lambda: (second.remove(target), placed("again", 2, second))
        if oddity == "own rule":
            first[0].rect = Reaching(-300, -300, 9, 9)
        if oddity == "tuple":
            target.rect = (2, 2, 9, 9)
        found = collide(first, second, False, oddity in ("group's hook", "own kill"))
        return {key.name: names(own) for key, own in found.items()}

    assert len(hits(sprite.groupcollide)) == 2
    assert hits(groupcollide) == hits(sprite.groupcollide)


def row_of_sprites(group, count=300):
    return [placed(k, 20 * k, group) for k in range(count)]


def test_the_last_word_is_the_present_rects_and_a_margin_allows_for_movement():
    group, visitor = IndexedGroup(margin=6), placed("visitor", 30)
    things = row_of_sprites(group)
    assert spritecollide(visitor, group, False) == []
    things[2].rect.move_ip(-6, -6)
    assert spritecollide(visitor, group, False) == [things[2]]
    things[2].rect.move_ip(6, 6)
    assert spritecollide(visitor, group, False) == []


@pytest.mark.parametrize("by", ["argument", "environment"])
def test_a_broken_promise_is_named_if_it_is_checked(monkeypatch, by):
    monkeypatch.setenv("CBENCH_CHECK_GROUPS", "1" if by == "environment" else "")
    group = IndexedGroup(margin=2, check=by == "argument" or None).copy()
    things, visitor = row_of_sprites(group), placed("visitor", -50)
    assert spritecollideany(visitor, group) is None
    things[7].rect.x += 2
    assert spritecollideany(visitor, group) is None
    things[7].rect.x += 1
    with pytest.raises(RuntimeError, match=r"a Sprite is now at .*143.*refresh\(\)"):
        spritecollideany(visitor, group)
    group.refresh()
    assert spritecollideany(visitor, group) is None


class Jumper(sprite.Sprite):
    def update(self, calls, rng, told):
        for _ in "xy":
            self.rect.topleft = rng.randrange(200), rng.randrange(200)
            told.append(names(calls.spritecollide(self, self.groups()[0], False)))
        self.rect.x = rng.randrange(200)


def test_sprites_that_move_themselves_in_the_groups_update_need_no_refresh():
    def played(calls, group):
        rng, told = random.Random(1), []
        for name in range(200):
            jumper = Jumper(group)
            jumper.name, jumper.rect = name, pygame.Rect(name, 0, 9, 9)
        for _ in range(3):
            group.update(calls, rng, told)
        return told

    assert played(ours, Static(check=True)) == played(sprite, sprite.Group())


def test_a_subclass_with_its_own_order_keeps_it():
    class Backwards(IndexedGroup):
        def sprites(self):
            return super().sprites()[::-1]

    group = Backwards([placed(k, k) for k in range(3)])
    assert names(spritecollide(placed("visitor", 0), group, False)) == [2, 1, 0]


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda own: pickle.loads(pickle.dumps(own))])
def test_a_copied_group_answers_with_its_own_sprites(copied):
    group = Static()
    assert spritecollide(row_of_sprites(group)[5], group, False)
    twin = copied(group)
    assert spritecollide(placed("visitor", 100), twin, True)[0] not in group
    assert (len(twin), len(group)) == (299, 300)


def test_threads_with_groups_of_their_own_do_not_disturb_each_other():
    def is_always_right(seed):
        rng = random.Random(seed)
        group = sprite.Group(placed(k, rng.randrange(50_000)) for k in range(2500))
        things = group.sprites()
        rects = [thing.rect for thing in things]
        right = {a: [things[k] for k in a.rect.collidelistall(rects)] for a in things}
        return all(groupcollide(group, group, False, False) == right for _ in range(30))

    with ThreadPoolExecutor(2) as threads:
        assert all(threads.map(is_always_right, range(2)))


def test_a_group_that_is_asked_while_it_reads_raises():
    class Interrupted(sprite.Sprite):
        @property
        def rect(self):
            with ThreadPoolExecutor(1) as other_thread:
                return other_thread.submit(spritecollide, placed(0, 0), group, False).result()

    group = Static(Interrupted())
    with pytest.raises(RuntimeError, match="two threads"):
        spritecollide(placed(0, 0), group, False)


PATCHED = """
import cbench.game
cbench.game.patch_pygame()
import pygame

things = [pygame.sprite.Sprite() for _ in range(4)]
for thing in things:
    thing.rect = pygame.Rect(0, 0, 5, 5)
first, second = pygame.sprite.Group(things[:2]), pygame.sprite.Group(things[2:])
assert pygame.sprite.groupcollide is cbench.game.groupcollide
assert pygame.sprite.groupcollide(first, second, True, True) == {things[0]: things[2:]}
assert first.sprites() == [things[1]]
"""


def test_a_patched_pygame_calls_ours():
    subprocess.run([sys.executable, "-P", "-c", PATCHED], check=True)
