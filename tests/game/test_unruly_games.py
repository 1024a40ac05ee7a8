"""Generated games that promise nothing, against pygame itself. They run on pygame-ce too."""

import random

import pygame
import pytest
from pygame import Rect, sprite

import cbench.game as ours
from cbench.core import InputError
from cbench.game import IndexedGroup, groupcollide, spritecollide
from cbench.scenarios import Recorder
from cbench.scenarios.source import open_scene

RECTS = [getattr(pygame, name) for name in ("Rect", "FRect") if hasattr(pygame, name)]
RULES = [None] * 4 + [
    sprite.collide_rect,
    sprite.collide_circle,
    sprite.collide_mask,
    sprite.collide_circle_ratio(1.5),
    lambda a, b: abs(a.rect.x - b.rect.x) < 3,
]


class Unruly(sprite.Sprite):
    """In its update and when it dies, it does anything to any sprite, and asks questions."""

    def __init__(self, game):
        super().__init__(game.everything, game.rng.choice(game.groups))
        self.game, self.name = game, len(game.made)
        self.rect, self.image = game.any_rect(), pygame.Surface((9, 9))
        game.made.append(self)

    def update(self):
        self.game.meddle(self)
        self.game.ask(self)
        self.game.meddle(self.game.rng.choice(self.game.made))


class Explosive(Unruly):
    def kill(self):
        super().kill()
        for other in self.game.rng.sample(self.game.made, 3):
            self.game.meddle(other)


class Counted(Unruly):
    def kill(self):
        self.game.deaths += 1
        super().kill()


class Game:
    def __init__(self, calls, group, seed, count):
        self.calls, self.rng, self.made, self.told = calls, random.Random(seed), [], []
        self.everything, self.groups, self.deaths = group(), [group(), group()], 0
        for _ in range(count):
            self.spawn()

    def spawn(self):
        self.rng.choice([Unruly, Unruly, Explosive, Counted])(self)

    def any_rect(self):
        place = [self.rng.uniform(-200, 200) for _ in "xy"]
        return self.rng.choice(RECTS)(place, self.rng.choices([0, 9, 20.5, 40, -9], k=2))

    def meddle(self, thing):
        rng = self.rng
        match rng.randrange(9):
            case 0:
                thing.rect = self.any_rect()
            case 1:
                thing.image = pygame.Surface((rng.randint(1, 60), 9))
            case 2:
                thing.mask = pygame.Mask((9, rng.randint(1, 60)), fill=True)
            case 3:
                thing.radius = rng.uniform(0, 50)
            case 4:
                self.spawn()
            case _:
                thing.rect.move_ip(rng.randint(-90, 90), rng.randint(-90, 90))

    def ask(self, asker):
        rng = self.rng
        group, rule, chance = rng.choice(self.groups), rng.choice(RULES), rng.random()
        if chance < 0.06:
            kills = rng.choices([False, True], k=2)
            found = self.calls.groupcollide(rng.choice(self.groups), group, *kills, rule)
            self.told.append([[own.name for own in (key, *hits)] for key, hits in found.items()])
        elif chance < 0.3:
            self.told.append(getattr(self.calls.spritecollideany(asker, group, rule), "name", None))
        else:
            hits = self.calls.spritecollide(asker, group, chance > 0.9, rule)
            self.told.append([hit.name for hit in hits])

    def play(self):
        for _ in range(3):
            self.everything.update()
        alive = [
            (own.name, tuple(own.rect), getattr(own, "radius", None)) for own in self.everything
        ]
        return self.told, alive, self.deaths


@pytest.mark.parametrize("kind", [sprite.Group, IndexedGroup])
@pytest.mark.parametrize("count", [6, 70])
def test_it_goes_as_in_pygame(kind, count):
    for seed in range(12):
        wanted = Game(sprite, sprite.Group, seed, count).play()
        assert Game(ours, kind, seed, count).play() == wanted, seed


def placed(x, *groups, kind=sprite.Sprite):
    thing = kind(*groups)
    thing.rect, thing.hitbox = Rect(x, 0, 16, 16), Rect(x + 4, 4, 8, 8)
    return thing


@pytest.mark.parametrize("promise", [{"static": True}, {"margin": 3}])
def test_a_broken_promise_is_found_without_being_asked_for(promise):
    walls, player = IndexedGroup(**promise), placed(-99)
    stray = [placed(20 * k, walls) for k in range(100)][37]
    assert spritecollide(player, walls, False) == []
    stray.rect.y += 500
    with pytest.raises(RuntimeError, match=r"Leave out static=.*moved\(sprite\)"):
        for _ in range(50):
            spritecollide(player, walls, False)


@pytest.mark.parametrize("static", [False, True])
def test_a_query_gives_what_a_loop_of_colliderect_does(static):
    walls, rng = IndexedGroup(static=static, rect="hitbox").copy(), random.Random(1)
    things = [placed(rng.randrange(900), walls) for _ in range(300)]
    for _ in range(100):
        area = rng.choice(RECTS)(rng.uniform(0, 900), rng.uniform(-9, 19), rng.randint(0, 30), 5)
        assert walls.query(area) == [own for own in things if area.colliderect(own.hitbox)]
    assert walls.query((0, 0, 999, 4)) == []
    player = placed(50)
    assert spritecollide(player, walls, False) == sprite.spritecollide(player, walls, False)
    with pytest.raises(InputError, match="no rect"):
        walls.query(7)


def hitboxes_meet(a, b):
    return a.hitbox.colliderect(b.hitbox)


@pytest.mark.parametrize("check", [False, True])
@pytest.mark.parametrize("static", [False, True])
def test_a_hitbox_that_leaves_its_rect_breaks_a_reach(static, check):
    walls, player = IndexedGroup(static=static, reach=2, check=check), placed(-99)
    wall = [placed(20 * k, walls) for k in range(20)][5]
    player.hitbox.center = wall.hitbox.center
    with pytest.raises(RuntimeError, match="further apart than reach=2"):
        for _ in range(1 if check else 60):
            spritecollide(player, walls, False, hitboxes_meet)
    by_hitbox = IndexedGroup(walls, static=static, rect="hitbox", reach=0, check=check)
    assert spritecollide(player, by_hitbox, False, hitboxes_meet) == [wall]


class Watched(sprite.Sprite):
    reads = deaths = 0

    @property
    def rect(self):
        Watched.reads += 1
        return self.own

    @rect.setter
    def rect(self, rect):
        self.own = rect


class Scoring(Watched):
    def kill(self):
        """It moves no sprite."""
        Watched.deaths += 1
        super().kill()


@pytest.mark.parametrize(("kind", "rule"), [(Scoring, None), (Watched, sprite.collide_circle)])
def test_groupcollide_reads_each_sprite_a_few_times(kind, rule):
    first, second = sprite.Group(), sprite.Group()
    for k in range(400):
        placed(99 * k, first, kind=kind)
        placed(99 * k + 5, second, kind=kind)
    Watched.reads = 0
    assert len(groupcollide(first, second, True, True, rule)) == 400
    assert Watched.reads < 400 * 40


def test_a_recorder_takes_the_same_attribute():
    with Recorder("game.npz", rect="hitbox") as recorder:
        recorder.add([placed(0), Rect(1, 2, 3, 4)])
    (frame,) = open_scene("game.npz").frames()
    assert frame.boxes.tolist() == [[4, 4, 12, 12], [1, 2, 4, 6]]
    with pytest.warns(UserWarning, match="hit_box"), Recorder("b.npz", rect="hit_box") as recorder:
        recorder.add([placed(0)])
