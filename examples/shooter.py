"""A top-down shooter that plays itself, written as most pygame games are.

Each actor moves along one axis, asks which walls it is in, and steps back out of them.

python examples/shooter.py                       with pygame's own calls
python examples/shooter.py --record shooter.npz  the same, recorded
python examples/shooter.py --fast                with cbench's calls
"""

import argparse
import functools
import random
import statistics
import sys
import time

import pygame

if "--fast" in sys.argv:
    from cbench.game import IndexedGroup as Group
    from cbench.game import groupcollide, spritecollide, spritecollideany

    StaticGroup = functools.partial(Group, static=True)
else:
    from pygame.sprite import Group, groupcollide, spritecollide, spritecollideany

    StaticGroup = Group

TILE = 32
COLUMNS, ROWS = 60, 34
ZOMBIES = 300
SHOTS_PER_FRAME = 3


class Block(pygame.sprite.Sprite):
    def __init__(self, group, centre, side, colour):
        super().__init__(group)
        self.image = pygame.Surface((side, side))
        self.image.fill(colour)
        self.rect = self.image.get_rect(center=centre)


class Actor(Block):
    def walk(self, dx, dy, walls):
        rect = self.rect
        rect.x += dx
        for wall in spritecollide(self, walls, False):
            if dx > 0:
                rect.right = wall.rect.left
            else:
                rect.left = wall.rect.right
        rect.y += dy
        for wall in spritecollide(self, walls, False):
            if dy > 0:
                rect.bottom = wall.rect.top
            else:
                rect.top = wall.rect.bottom


class Zombie(Actor):
    def update(self, game):
        """Chase the player, but first move away from any zombie that overlaps this one."""
        rect, target, speed = self.rect, game.player.rect, 2
        for other in spritecollide(self, game.zombies, False):
            if other is not self:
                target, speed = other.rect, -2
                break
        dx = speed if target.x > rect.x else -speed
        dy = speed if target.y > rect.y else -speed
        self.walk(dx, dy, game.walls)


class Bullet(Block):
    def update(self, game):
        self.rect.move_ip(self.velocity)
        if spritecollideany(self, game.walls):
            self.kill()


class Game:
    def __init__(self, scale=1):
        """`scale` multiplies the sides of the map. The actors grow in number with its area."""
        self.random, self.area, self.score = random.Random(1), scale * scale, 0
        self.walls, self.zombies, self.bullets = StaticGroup(), Group(), Group()
        self.floor = []
        columns, rows = scale * COLUMNS, scale * ROWS
        for column in range(columns):
            for row in range(rows):
                centre = column * TILE + TILE // 2, row * TILE + TILE // 2
                on_edge = column in (0, columns - 1) or row in (0, rows - 1)
                if on_edge or self.random.random() < 0.12:
                    Block(self.walls, centre, TILE, "slategray")
                else:
                    self.floor.append(centre)
        self.players = pygame.sprite.Group()
        self.player = Actor(self.players, self.floor[len(self.floor) // 2], 20, "gold")

    def step(self):
        choose = self.random.choice
        for _ in range(self.area * ZOMBIES - len(self.zombies)):
            Zombie(self.zombies, choose(self.floor), 18, "tomato")
        self.player.walk(choose((-4, 4)), choose((-4, 4)), self.walls)
        for _ in range(SHOTS_PER_FRAME):
            bullet = Bullet(self.bullets, self.player.rect.center, 4, "white")
            bullet.velocity = pygame.Vector2(9, 0).rotate(self.random.randrange(360))
        self.zombies.update(self)
        self.bullets.update(self)
        self.score += len(groupcollide(self.bullets, self.zombies, True, True))

    def layers(self):
        names = ("walls", "zombies", "bullets", "players")
        return {name: getattr(self, name) for name in names}


def play(frames, recorder):
    screen, game, times = pygame.display.set_mode((COLUMNS * TILE, ROWS * TILE)), Game(), []
    while len(times) < frames and not pygame.event.peek(pygame.QUIT):
        started = time.perf_counter()
        game.step()
        times.append(1000 * (time.perf_counter() - started))
        if recorder:
            recorder.add(game.layers())
        screen.fill("black")
        for group in game.layers().values():
            group.draw(screen)
        pygame.display.flip()
    print(f"Score {game.score}. A frame takes {statistics.median(times):.1f} ms, without drawing.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fast", action="store_true")
    parser.add_argument("--record", metavar="FILE")
    parser.add_argument("--frames", type=int, default=200)
    args = parser.parse_args()
    pygame.display.init()
    if not args.record:
        play(args.frames, None)
        return
    from cbench.scenarios import Recorder

    collide = [("walls", name) for name in ("zombies", "bullets", "players")]
    collide += [("zombies", "zombies"), ("zombies", "bullets")]
    with Recorder(args.record, collide=collide) as recorder:
        play(args.frames, recorder)


if __name__ == "__main__":
    main()
